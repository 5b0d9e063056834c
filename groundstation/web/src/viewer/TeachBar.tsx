import type { ReadonlySignal } from "@preact/signals";
import { Ban, Check, Crosshair, Flame, SquareDashed, Undo2, X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import { heatShown } from "../state/preferences";
import { lastClick, type Tool, teach, tool, undo, undoable } from "../state/teaching";
import { Button } from "../ui/Button";
import { useShortcuts } from "../ui/shortcuts";
import { undoReach } from "../ui/words";
import type { Shot } from "./shot";

interface Props {
  vehicleId: string;
  shot: ReadonlySignal<Shot | null>;
  children?: ComponentChildren;
}

export function TeachBar({ vehicleId, shot, children }: Props) {
  const pressedOn = useRef<Shot | null>(null);
  const reach = undoable(vehicleId).length;

  const tagWhole = (kind: "present" | "absent", seen = shot.peek()) =>
    seen?.image && teach(vehicleId, seen.frame, kind);
  const wholeFrame = (kind: "present" | "absent") => ({
    onPointerDown() {
      pressedOn.current = shot.peek();
    },
    // A click from the keyboard has no detail, and no press before it.
    onClick: (event: MouseEvent) => tagWhole(kind, event.detail ? pressedOn.current : shot.peek()),
  });
  const pick = (next: Tool) => () => {
    tool.value = next;
  };
  const toolButton = (name: Tool) => ({ pressed: tool.value === name, onClick: pick(name) });
  const toggleHeat = () => {
    heatShown.value = !heatShown.value;
  };
  useShortcuts({
    t: pick("target"),
    n: pick("not"),
    g: () => tagWhole("present"),
    r: () => tagWhole("absent"),
    z: () => undo(vehicleId),
    "ctrl+z": () => undo(vehicleId),
    h: toggleHeat,
  });

  return (
    <div class="teach-bar">
      <div class="segments">
        <Button icon={Crosshair} hint="A click teaches the target" shortcut="T" {...toolButton("target")}>
          Target
        </Button>
        <Button icon={SquareDashed} class="touch-only" hint="One finger draws a box" {...toolButton("box")}>
          Box
        </Button>
        <Button icon={Ban} class="against" hint="A click marks a false alarm" shortcut="N" {...toolButton("not")}>
          Not this
        </Button>
      </div>
      <div class="row">
        <Button
          icon={Check}
          class="green"
          hint="The target is somewhere in this frame"
          shortcut="G"
          {...wholeFrame("present")}
        >
          In view
        </Button>
        <Button icon={X} class="red" hint="The target is nowhere in this frame" shortcut="R" {...wholeFrame("absent")}>
          Not in view
        </Button>
      </div>
      <div class="row">
        <Button
          icon={Undo2}
          hint={undoReach(reach)}
          shortcut="Z"
          disabled={!lastClick(vehicleId)}
          onClick={() => undo(vehicleId)}
        >
          Undo
        </Button>
        <Button icon={Flame} hint="Show the heat map" shortcut="H" pressed={heatShown.value} onClick={toggleHeat}>
          Heat
        </Button>
        {children}
      </div>
    </div>
  );
}
