import { expect, test } from "vitest";
import { boxBetween, inside, MAX_ZOOM, move, place, toFrame, WHOLE_FRAME } from "./geometry";

const frame = { width: 3840, height: 2160 };
const viewport = { width: 960, height: 800 };
const under = (view: typeof WHOLE_FRAME, x: number, y: number) =>
  toFrame({ x, y }, place(view, frame, viewport), frame);

test("a letterboxed picture maps its own pixels, and not the bars", () => {
  expect(place(WHOLE_FRAME, frame, viewport)).toEqual({ left: 0, top: 130, width: 960, height: 540 });
  expect(under(WHOLE_FRAME, 240, 265)).toEqual({ x: 960, y: 540 });
  expect(inside(under(WHOLE_FRAME, 240, 100), frame)).toBe(false);
});

test("zooming keeps what is under the pointer there", () => {
  const pointer = { x: 600, y: 380 };
  const zoomed = under(move(WHOLE_FRAME, frame, viewport, pointer, pointer, 5), pointer.x, pointer.y);
  expect(zoomed.x).toBeCloseTo(2400);
  expect(zoomed.y).toBeCloseTo(1000);
});

test("panning stops at the edge, and comes straight back", () => {
  const pushed = move({ ...WHOLE_FRAME, zoom: 4 }, frame, viewport, { x: 0, y: 0 }, { x: 9000, y: 9000 });
  expect(under(pushed, 0, 0)).toEqual({ x: 0, y: 0 });
  expect(under(move(pushed, frame, viewport, { x: 10, y: 0 }, { x: 0, y: 0 }), 0, 0).x).toBeCloseTo(10);
});

test("zoom has limits", () => {
  const corner = { x: 0, y: 0 };
  expect(move(WHOLE_FRAME, frame, viewport, corner, corner, 0.1).zoom).toBe(1);
  expect(move(WHOLE_FRAME, frame, viewport, corner, corner, 1000).zoom).toBe(MAX_ZOOM);
});

test("a box dragged backwards and off the picture is cut to it", () => {
  expect(boxBetween({ x: 100, y: 80 }, { x: -50, y: 20 }, frame)).toEqual({ x: 50, y: 50, w: 100, h: 60 });
});
