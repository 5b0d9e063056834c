/** Turns pointers into taps, boxes, pans and pinches. Points are pixels of the viewport. */

import { distance, type Point } from "./geometry";

/** A hand that follows a moving target is never quite still. */
const SLOP_PX = { mouse: 8, touch: 14 };

export interface GestureHandlers {
  /** Whether one finger draws a box, rather than moving the picture. A mouse or a pen always draws. */
  fingerDraws(): boolean;
  onPress(): void;
  onDraw(from: Point, to: Point): void;
  onTap(at: Point, secondary: boolean): void;
  onBox(from: Point, to: Point): void;
  onMove(from: Point, to: Point, factor: number): void;
  /** The press is over, or has become a pan or a pinch. */
  onRelease(): void;
}

interface Press {
  from: Point;
  slopPx: number;
  draws: boolean;
  taps: boolean;
  secondary: boolean;
}

const middle = (a: Point, b: Point) => ({ x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 });

export function listenForGestures(element: HTMLElement, handlers: GestureHandlers) {
  const pointers = new Map<number, Point>();
  let press: Press | null = null;

  const pointOf = (event: MouseEvent) => {
    const { left, top } = element.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  };
  const release = () => {
    press = null;
    handlers.onRelease();
  };

  function down(event: PointerEvent) {
    element.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, pointOf(event));
    if (pointers.size > 1) return release();
    const finger = event.pointerType === "touch";
    const secondary = event.button === 2 || event.ctrlKey; // a Mac's right click
    const primary = event.button === 0 && !event.shiftKey && !secondary;
    press = {
      from: pointOf(event),
      slopPx: finger ? SLOP_PX.touch : SLOP_PX.mouse,
      draws: primary && (!finger || handlers.fingerDraws()),
      taps: primary || secondary,
      secondary,
    };
    handlers.onPress();
  }

  function move(event: PointerEvent) {
    const [before, now] = [pointers.get(event.pointerId), pointOf(event)];
    if (!before) return;
    pointers.set(event.pointerId, now);
    if (press?.draws) return handlers.onDraw(press.from, isBox(press, now) ? now : press.from);
    if (press && distance(press.from, now) <= press.slopPx) return;
    const from = press?.from ?? before;
    if (press) release();
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    if (!other) return handlers.onMove(from, now, 1);
    handlers.onMove(middle(from, other), middle(now, other), distance(now, other) / (distance(from, other) || 1));
  }

  function up(event: PointerEvent) {
    if (!pointers.delete(event.pointerId)) return;
    if (press?.draws && isBox(press, pointOf(event))) handlers.onBox(press.from, pointOf(event));
    else if (press?.taps) handlers.onTap(press.from, press.secondary);
    release();
  }

  function cancel(event: PointerEvent) {
    if (pointers.delete(event.pointerId)) release();
  }

  function escapeKey(event: KeyboardEvent) {
    if (event.key !== "Escape" || !press) return;
    event.preventDefault();
    pointers.clear();
    release();
  }

  function wheel(event: WheelEvent) {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 32);
    const at = pointOf(event);
    if (!press) handlers.onMove(at, at, 2 ** (-pixels / (event.ctrlKey ? 80 : 300))); // ctrl is a trackpad's pinch
  }

  const listening = new AbortController();
  const { signal } = listening;
  element.addEventListener("pointerdown", down, { signal });
  element.addEventListener("pointermove", move, { signal });
  element.addEventListener("pointerup", up, { signal });
  element.addEventListener("pointercancel", cancel, { signal });
  element.addEventListener("wheel", wheel, { signal, passive: false });
  element.addEventListener("contextmenu", (event) => event.preventDefault(), { signal });
  addEventListener("keydown", escapeKey, { signal });
  return () => listening.abort();
}

/** A stroke with no width or no height is a slipped click. */
function isBox({ from, slopPx }: Press, to: Point) {
  const sides = [Math.abs(to.x - from.x), Math.abs(to.y - from.y)];
  return Math.max(...sides) > slopPx && Math.min(...sides) > slopPx / 2;
}
