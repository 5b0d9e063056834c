import type { Box, Frame } from "../api/types";
import { type Entry, entriesOf, recentIds } from "../state/orders";
import { colourOf } from "../targets/colours";
import { percent, stageLabel } from "../ui/words";
import type { Size } from "./geometry";

export const boxStyle = ({ x, y, w, h }: Box, { width, height }: Size) => ({
  left: `${(100 * (x - w / 2)) / width}%`,
  top: `${(100 * (y - h / 2)) / height}%`,
  width: `${(100 * w) / width}%`,
  height: `${(100 * h) / height}%`,
});

/** One frame's tracks, its detections with the best on top, and the operator's clicks. */
export function Overlay({ vehicleId, frame, moving }: { vehicleId: string; frame: Frame; moving: boolean }) {
  const marked = (entry: Entry) =>
    entry.type === "tag" &&
    entry.stage !== "undone" &&
    (entry.frame_id === frame.frame_id || (moving && recentIds.value.includes(entry.id)));
  return (
    <>
      {frame.targets.map(({ id, box }) => box && <div key={id} class="track" style={boxStyle(box, frame)} />)}
      {frame.result?.detections.toReversed().map((found, index) => (
        <div
          key={index}
          class={`detection ${found.y - found.h / 2 < 0.06 * frame.height ? "label-below" : ""} ${found.x > 0.85 * frame.width ? "label-left" : ""}`}
          style={{ ...boxStyle(found, frame), "--colour": colourOf(found.target_id, frame.targets) }}
        >
          <span>
            <bdi>{found.target}</bdi> <b>{percent(found.score)}</b>
          </span>
        </div>
      ))}
      {entriesOf(vehicleId)
        .filter(marked)
        .map((entry) => (
          <Mark key={entry.id} entry={entry} frame={frame} />
        ))}
    </>
  );
}

function Mark({ entry, frame }: { entry: Entry; frame: Frame }) {
  const { x, y, w, h, kind, stage } = entry;
  const whole = kind === "present" || kind === "absent";
  const box = whole ? undefined : boxStyle({ x: x ?? 0, y: y ?? 0, w: w ?? 0, h: h ?? 0 }, frame);
  return (
    <div class={`mark ${whole ? "whole" : w ? "boxed" : "point"}`} data-kind={kind} data-stage={stage} style={box}>
      <span>{stageLabel(entry)}</span>
    </div>
  );
}
