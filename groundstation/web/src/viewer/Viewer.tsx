import { type ReadonlySignal, useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Box } from "../api/types";
import { heatShown } from "../state/preferences";
import { teach, tool } from "../state/teaching";
import { useSize } from "../ui/hooks";
import { useShortcuts } from "../ui/shortcuts";
import { boxBetween, inside, move, type Point, place, type Rect, toFrame, WHOLE_FRAME } from "./geometry";
import { listenForGestures } from "./gestures";
import { boxStyle, Overlay } from "./Overlay";
import { Picture } from "./Picture";
import type { Shot } from "./shot";
import { ZoomControls } from "./ZoomControls";

interface Props {
  vehicleId: string;
  shot: ReadonlySignal<Shot | null>;
  /** In moving video, a click's mark stays for a moment although its frame has gone. */
  moving?: boolean;
  /** A box to point out, such as a contact's. */
  highlight?: Box;
  children?: ComponentChildren;
}

const KEY_ZOOM = 1.6;
const KEY_PAN_PX = 80;

/** The picture that the operator zooms and clicks. It stands still while pressed, and that frame is the one tagged. */
export function Viewer({ vehicleId, shot, moving = false, highlight, children }: Props) {
  const viewport = useRef<HTMLDivElement>(null);
  const size = useSize(viewport);
  const view = useSignal(WHOLE_FRAME);
  const pressed = useSignal<{ shot: Shot; picture: Rect; vehicleId: string } | null>(null);
  const drawn = useSignal<Box | null>(null);

  const shown = pressed.value?.shot ?? shot.value;
  const picture = shown && place(view.value, shown.frame, size);
  const onScreen = useRef({ shown, picture, size, vehicleId });
  onScreen.current = { shown, picture, size, vehicleId };

  function shift(from: Point, to: Point, factor: number) {
    const { shown, size } = onScreen.current;
    if (shown && !pressed.value) view.value = move(view.value, shown.frame, size, from, to, factor);
  }
  const centre = { x: size.width / 2, y: size.height / 2 };
  const zoomBy = (factor: number) => shift(centre, centre, factor);
  const pan = (x: number, y: number) => shift({ x: x * KEY_PAN_PX, y: y * KEY_PAN_PX }, { x: 0, y: 0 }, 1);
  const showAll = () => {
    view.value = WHOLE_FRAME;
  };
  useShortcuts({
    "+": () => zoomBy(KEY_ZOOM),
    "=": () => zoomBy(KEY_ZOOM),
    "-": () => zoomBy(1 / KEY_ZOOM),
    "0": showAll,
    arrowleft: () => pan(-1, 0),
    arrowright: () => pan(1, 0),
    arrowup: () => pan(0, -1),
    arrowdown: () => pan(0, 1),
  });

  useLayoutEffect(() => {
    const boxOf = (from: Point, to: Point) => {
      const { shot, picture } = pressed.value ?? {};
      if (!shot || !picture) return null;
      const box = boxBetween(toFrame(from, picture, shot.frame), toFrame(to, picture, shot.frame), shot.frame);
      return box.w >= 1 && box.h >= 1 ? box : null;
    };
    const tag = (place: Point | Box | null, against: boolean) => {
      if (!pressed.value || !place || !inside(place, pressed.value.shot.frame)) return;
      teach(
        pressed.value.vehicleId,
        pressed.value.shot.frame,
        against || tool.value === "not" ? "not" : "target",
        place,
      );
    };
    return listenForGestures(viewport.current as HTMLElement, {
      fingerDraws: () => tool.value === "box",
      onPress() {
        const { shown, picture, vehicleId } = onScreen.current;
        pressed.value = shown?.image && picture ? { shot: shown, picture, vehicleId } : null;
      },
      onDraw(from, to) {
        drawn.value = boxOf(from, to);
      },
      onTap: (at, secondary) =>
        tag(pressed.value && toFrame(at, pressed.value.picture, pressed.value.shot.frame), secondary),
      onBox: (from, to) => tag(boxOf(from, to), false),
      onMove: shift,
      onRelease() {
        pressed.value = drawn.value = null;
      },
    });
  }, []);

  return (
    <div class="viewer" data-tool={tool.value}>
      <div class="viewport" ref={viewport}>
        {shown && picture && (
          <div
            class="picture"
            style={inPixels(picture)}
            data-frame-id={shown.frame.frame_id}
            data-frame={shown.frame.frame}
            data-clicks={shown.frame.targets.reduce((sum, { clicks }) => sum + clicks, 0)}
          >
            <Picture shot={shown} withHeat={heatShown.value} />
            <Overlay vehicleId={vehicleId} frame={shown.frame} moving={moving} />
            {highlight && <div class="highlight" style={boxStyle(highlight, shown.frame)} />}
            {drawn.value && <div class="drawn" style={boxStyle(drawn.value, shown.frame)} />}
          </div>
        )}
      </div>
      {shown && !shown.image && <p class="viewer-note">This picture was pruned to save space. Its results are kept.</p>}
      {moving && pressed.value && <p class="viewer-held">Held while you press</p>}
      {children}
      {picture && (
        <ZoomControls {...{ zoom: view.value.zoom, picture, size, showAll }} zoomBy={(n) => zoomBy(KEY_ZOOM ** n)} />
      )}
    </div>
  );
}

const inPixels = (rect: Rect) =>
  Object.fromEntries(Object.entries(rect).map(([side, length]) => [side, `${length}px`]));
