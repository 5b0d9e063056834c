import { useContext, useEffect, useRef } from "preact/hooks";
import { Depth, dialogs } from "./Dialog";

/** Holding any other key down must not teach or undo many times over. */
const MAY_REPEAT = /^(arrow.*|[-+=,.])$/;

/** Keys are lower-case `event.key` values. They work while the component is on top and nobody is typing. */
export function useShortcuts(actions: Record<string, () => unknown>) {
  const depth = useContext(Depth);
  const latest = useRef(actions);
  latest.current = actions;

  useEffect(() => {
    function onKey(event: KeyboardEvent) {
      const key = `${event.ctrlKey || event.metaKey ? "ctrl+" : ""}${event.key.toLowerCase()}`;
      const action = latest.current[key];
      if (!action || event.altKey || depth !== dialogs.peek().length || ownsKey(event.target, key)) return;
      event.preventDefault();
      if (!event.repeat || MAY_REPEAT.test(key)) action();
    }
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, [depth]);
}

function ownsKey(target: EventTarget | null, key: string) {
  if (!(target instanceof Element)) return false;
  if (target.matches("[type=range], [role=slider]")) return key.startsWith("arrow");
  return target.matches("input, textarea, select");
}
