import icon from "../icon.svg";

export function Brand() {
  return (
    <h1 class="brand">
      <img src={icon} alt="" />
      <span>ClickBAIT</span>
    </h1>
  );
}
