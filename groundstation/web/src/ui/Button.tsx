import type { LucideIcon } from "lucide-preact";
import type { ComponentProps } from "preact";

type Props = Omit<ComponentProps<"button">, "icon"> & {
  icon?: LucideIcon;
  hint?: string;
  shortcut?: string;
  pressed?: boolean;
};

export function Button({ icon: Icon, hint, shortcut, pressed, children, class: kind = "", ...rest }: Props) {
  const title = shortcut ? `${hint} (${shortcut})` : hint;
  return (
    <button type="button" class={`button ${kind}`} title={title} aria-pressed={pressed} {...rest}>
      {Icon && <Icon aria-hidden="true" />}
      {children}
    </button>
  );
}

export function IconButton({ label, class: kind = "", ...rest }: Props & { label: string }) {
  return <Button class={`icon ${kind}`} hint={label} aria-label={label} {...rest} />;
}
