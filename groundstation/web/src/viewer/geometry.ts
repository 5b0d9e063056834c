/** Between the pixels of the source frame and those of the screen, under any scale, zoom and pan. */

export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

export interface Rect extends Size {
  left: number;
  top: number;
}

/** x and y are the middle of the view, as fractions of the frame, so a view survives a change of resolution. */
export interface View extends Point {
  zoom: number;
}

export const WHOLE_FRAME: View = { zoom: 1, x: 0.5, y: 0.5 };
export const MAX_ZOOM = 16;

export const clamp = (value: number, low: number, high: number) => Math.min(Math.max(value, low), high);
export const distance = (a: Point, b: Point) => Math.hypot(a.x - b.x, a.y - b.y);

/** Where the whole picture lies in the viewport: centred while it fits, and otherwise leaving no gap. */
export function place(view: View, frame: Size, viewport: Size): Rect {
  const scale = view.zoom * Math.min(viewport.width / frame.width, viewport.height / frame.height);
  const [width, height] = [frame.width * scale, frame.height * scale];
  const edge = (middle: number, length: number, room: number) =>
    length <= room ? (room - length) / 2 : clamp(room / 2 - middle * length, room - length, 0);
  return { left: edge(view.x, width, viewport.width), top: edge(view.y, height, viewport.height), width, height };
}

/** Zoom by `factor`, and carry what was under the viewport's point `from` to the point `to`. */
export function move(view: View, frame: Size, viewport: Size, from: Point, to: Point, factor = 1): View {
  const before = place(view, frame, viewport);
  const zoom = clamp(view.zoom * factor, 1, MAX_ZOOM);
  const [width, height] = [(before.width * zoom) / view.zoom, (before.height * zoom) / view.zoom];
  return {
    zoom,
    x: (from.x - before.left) / before.width + (viewport.width / 2 - to.x) / width,
    y: (from.y - before.top) / before.height + (viewport.height / 2 - to.y) / height,
  };
}

export function toFrame(point: Point, picture: Rect, frame: Size): Point {
  return {
    x: ((point.x - picture.left) / picture.width) * frame.width,
    y: ((point.y - picture.top) / picture.height) * frame.height,
  };
}

export const inside = (point: Point, frame: Size) =>
  point.x >= 0 && point.y >= 0 && point.x < frame.width && point.y < frame.height;

/** The box between two corners, cut to the frame. x and y are its centre. */
export function boxBetween(a: Point, b: Point, frame: Size) {
  const [x0, x1] = [clamp(a.x, 0, frame.width), clamp(b.x, 0, frame.width)];
  const [y0, y1] = [clamp(a.y, 0, frame.height), clamp(b.y, 0, frame.height)];
  return { x: (x0 + x1) / 2, y: (y0 + y1) / 2, w: Math.abs(x1 - x0), h: Math.abs(y1 - y0) };
}
