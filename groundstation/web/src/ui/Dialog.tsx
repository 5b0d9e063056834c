import { signal } from "@preact/signals";
import { X } from "lucide-preact";
import { type ComponentChildren, createContext, type VNode } from "preact";
import { useContext, useLayoutEffect, useRef } from "preact/hooks";
import { IconButton } from "./Button";
import { Notices } from "./Notices";

/** The open dialogs, bottom first. */
export const dialogs = signal<VNode[]>([]);
/** How many dialogs lie at or under a component. */
export const Depth = createContext(0);

export function openDialog(dialog: VNode) {
  dialogs.value = [...dialogs.value, dialog];
}

export function closeDialog() {
  dialogs.value = dialogs.value.slice(0, -1);
}

export function Dialogs() {
  return (
    <>
      {dialogs.value.map((dialog, index) => (
        <Depth.Provider key={index} value={index + 1}>
          {dialog}
        </Depth.Provider>
      ))}
      {dialogs.value.length === 0 && <Notices />}
    </>
  );
}

interface Props {
  title: string;
  class?: string;
  tools?: ComponentChildren;
  children: ComponentChildren;
}

export function Dialog({ title, class: kind, tools, children }: Props) {
  const element = useRef<HTMLDialogElement>(null);
  const onTop = useContext(Depth) === dialogs.value.length;
  useLayoutEffect(() => {
    element.current?.showModal();
    (element.current?.querySelector<HTMLElement>("[autofocus]") ?? element.current)?.focus();
  }, []);
  return (
    <dialog ref={element} class={kind} aria-label={title} tabIndex={-1} onClose={closeDialog}>
      <header>
        <h2>{title}</h2>
        {tools}
        <IconButton icon={X} label="Close" class="quiet" onClick={closeDialog} />
      </header>
      {children}
      {onTop && <Notices />}
    </dialog>
  );
}
