import { useSignal } from "@preact/signals";
import { ZoomIn, ZoomOut } from "lucide-preact";
import { get, path, withQuery } from "../api/http";
import type { Timeline as Buckets, Flight } from "../api/types";
import { entriesOf } from "../state/orders";
import { IconButton } from "../ui/Button";
import { useLoaded } from "../ui/hooks";
import { TAG_LABELS, timeOfDay } from "../ui/words";
import { clamp } from "../viewer/geometry";
import type { Player } from "./player";

const SHORTEST_SPAN_S = 10;
const ZOOM = 4;
const TICKS = [0, 0.25, 0.5, 0.75, 1];

/** A bar for each stretch of the flight, as tall as its best score and orange where something was found. */
export function Timeline({ flight, player }: { flight: Flight; player: Player }) {
  const zoom = useSignal(1);
  const [first, last] = [flight.first_at ?? 0, flight.last_at ?? 0];
  const at = player.shot.value?.frame.captured_at ?? first;
  const span = Math.max(last - first, 1) / zoom.value;
  // Zoomed in, the view turns like a page when the playhead leaves it.
  const from = first + span * clamp(Math.floor((at - first) / span), 0, zoom.value - 1);

  const lastOrder = entriesOf(flight.vehicle_id).at(-1);
  const url = withQuery(
    path`/flights/${flight.id}/timeline`,
    zoom.value > 1 ? { from_at: from, to_at: from + span } : {},
  );
  const { data } = useLoaded(() => get<Buckets>(url), [url, last, lastOrder?.id, lastOrder?.stage]);
  const share = (time: number) => `${(100 * (time - from)) / span}%`;

  function scrub(event: PointerEvent & { currentTarget: HTMLElement }) {
    if (event.type === "pointerdown") event.currentTarget.setPointerCapture(event.pointerId);
    if (!event.currentTarget.hasPointerCapture(event.pointerId)) return;
    const { left, width } = event.currentTarget.getBoundingClientRect();
    player.seek(from + span * clamp((event.clientX - left) / width, 0.002, 0.998));
  }
  function onKey({ key }: KeyboardEvent) {
    if (key === "ArrowLeft" || key === "ArrowRight") player.step(key === "ArrowLeft" ? -1 : 1);
  }
  const zoomBy = (factor: number) => () => {
    zoom.value *= factor;
  };

  return (
    <div class="timeline">
      <div class="grow">
        <div
          class="bars"
          role="slider"
          tabIndex={0}
          aria-label="Timeline"
          aria-valuemin={first}
          aria-valuemax={last}
          aria-valuenow={at}
          aria-valuetext={timeOfDay(at)}
          onPointerDown={scrub}
          onPointerMove={scrub}
          onKeyDown={onKey}
        >
          {data.value?.buckets.map(({ start_at, positives, score }) => (
            <i
              key={start_at}
              class={positives ? "bar positive" : "bar"}
              style={{
                left: share(start_at),
                width: share(from + (data.value?.bucket_s ?? 0)),
                height: `${12 + 64 * score}%`,
              }}
            />
          ))}
          {data.value?.tags.map(
            ({ id, kind, captured_at, undone, error }) =>
              kind &&
              captured_at !== null &&
              !undone &&
              error === null && (
                <i
                  key={id}
                  class="tag"
                  data-kind={kind}
                  title={TAG_LABELS[kind]}
                  style={{ left: share(captured_at) }}
                />
              ),
          )}
          <i class="playhead" style={{ left: share(at) }} />
        </div>
        <div class="row spread">
          {TICKS.map((tick) => (
            <time key={tick}>{timeOfDay(from + tick * span)}</time>
          ))}
        </div>
      </div>
      <IconButton
        icon={ZoomOut}
        label="Show more of the flight"
        disabled={zoom.value === 1}
        onClick={zoomBy(1 / ZOOM)}
      />
      <IconButton
        icon={ZoomIn}
        label="Show less of the flight"
        disabled={span < SHORTEST_SPAN_S}
        onClick={zoomBy(ZOOM)}
      />
    </div>
  );
}
