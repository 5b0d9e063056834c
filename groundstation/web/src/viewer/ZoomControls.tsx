import { Minus, Plus } from "lucide-preact";
import { IconButton } from "../ui/Button";
import { MAX_ZOOM, type Rect, type Size } from "./geometry";
import { boxStyle } from "./Overlay";

interface Props {
  zoom: number;
  picture: Rect;
  size: Size;
  zoomBy(steps: number): void;
  showAll(): void;
}

/** While zoomed it shows how little of the frame is in view, since the rest goes unwatched. */
export function ZoomControls({ zoom, picture, size, zoomBy, showAll }: Props) {
  const inView = { x: size.width / 2 - picture.left, y: size.height / 2 - picture.top, w: size.width, h: size.height };
  return (
    <div class="zoom-controls">
      {zoom > 1 && (
        <button
          type="button"
          class="overview"
          title="Show the whole frame (0)"
          aria-label="Show the whole frame"
          onClick={showAll}
        >
          <i style={boxStyle(inView, picture)} />
          <span>{zoom.toFixed(1)}×</span>
        </button>
      )}
      <IconButton icon={Minus} label="Zoom out" shortcut="-" disabled={zoom <= 1} onClick={() => zoomBy(-1)} />
      <IconButton icon={Plus} label="Zoom in" shortcut="+" disabled={zoom >= MAX_ZOOM} onClick={() => zoomBy(1)} />
    </div>
  );
}
