import type { LucideIcon } from "lucide-preact";
import { useId, useRef } from "preact/hooks";
import { Button } from "./Button";

export interface MenuItem {
  label: string;
  icon?: LucideIcon;
  run(): void;
}

interface Props {
  icon: LucideIcon;
  label: string;
  /** Without it the button shows the icon alone. */
  text?: string;
  items: MenuItem[];
}

export function Menu({ icon, label, text, items }: Props) {
  const id = useId();
  const list = useRef<HTMLDivElement>(null);

  /** Open toward the middle of the screen, where there is room. */
  function placeBy({ currentTarget }: { currentTarget: HTMLElement }) {
    const { top, bottom, right } = currentTarget.getBoundingClientRect();
    const [above, below] = top > innerHeight / 2 ? ["auto", `${innerHeight - top + 4}px`] : [`${bottom + 4}px`, "auto"];
    if (list.current) list.current.style.inset = `${above} ${innerWidth - right}px ${below} auto`;
  }

  return (
    <>
      <Button
        icon={icon}
        class={text ? "quiet" : "icon quiet"}
        hint={label}
        aria-label={label}
        popovertarget={id}
        onClick={placeBy}
      >
        {text}
      </Button>
      <div id={id} class="menu" popover="auto" ref={list}>
        {items.map((item, index) => (
          // A dialog closes the menu as it opens, and a toggle would then bring the menu back over it.
          <Button
            key={index}
            icon={item.icon}
            class="quiet"
            popovertarget={id}
            popovertargetaction="hide"
            onClick={item.run}
          >
            {item.label}
          </Button>
        ))}
      </div>
    </>
  );
}
