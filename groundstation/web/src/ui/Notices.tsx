import { notices } from "../state/notices";

export function Notices() {
  return (
    <div class="notices" role="status">
      {notices.value.map(({ text, tone }) => (
        <p key={text} class={tone}>
          {text}
        </p>
      ))}
    </div>
  );
}
