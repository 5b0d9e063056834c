import type { ComponentChildren } from "preact";

interface Props {
  jpeg: string;
  kind: string;
  text: ComponentChildren;
  children: ComponentChildren;
}

export function Card({ jpeg, kind, text, children }: Props) {
  return (
    <li class={`card ${kind}`}>
      <span class="crop">
        <img src={`data:image/jpeg;base64,${jpeg}`} alt="The thing in question" />
      </span>
      <p>{text}</p>
      <div class="choices">{children}</div>
    </li>
  );
}
