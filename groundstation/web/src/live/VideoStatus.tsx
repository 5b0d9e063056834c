import { ageS } from "../api/clock";
import { link } from "../api/socket";
import type { Vehicle } from "../api/types";
import { inTouch } from "../state/station";
import { chosenTarget, targetsOf } from "../state/teaching";
import { delayS, isStale, newest, shot, videoState } from "../state/video";
import { useSampled } from "../ui/hooks";
import { duration, TRACK_LABELS } from "../ui/words";

const READABLE_MS = 500;
const STATE_LABELS = { none: "No video", live: "Live", stale: "Stale", frozen: "Frozen" };

/** The line above the video: whether it is live, what the tracker is doing, and how fast and late it is. */
export function VideoStatus({ vehicle }: { vehicle: Vehicle }) {
  const state = videoState.value;
  const target = targetsOf(vehicle.id).find(({ id }) => id === chosenTarget(vehicle.id).id);
  return (
    <header class="video-status">
      <span class="pill" data-state={state} role="status">
        {STATE_LABELS[state]}
      </span>
      <h2 title={`${vehicle.source} · ${vehicle.learner} on ${vehicle.backbone} · ${vehicle.device}`}>
        {vehicle.name}
      </h2>
      {inTouch(vehicle.id) && (
        <span class="tracking" data-state={target?.tracking ?? "wants_click"}>
          {TRACK_LABELS[target?.tracking ?? "wants_click"]}
        </span>
      )}
      <Readouts vehicle={vehicle} />
    </header>
  );
}

function Readouts({ vehicle }: { vehicle: Vehicle }) {
  // Figures that changed with every frame could not be read.
  const flowing = useSampled(
    () => (newest.value && !isStale(newest.value) ? { delayS: delayS.value } : null),
    READABLE_MS,
  );
  const [now, pose] = [flowing.value, vehicle.latest?.pose];
  return (
    <dl class="readouts">
      <Readout name="Height" unit="m" value={now && pose?.height_m?.toFixed(0)} />
      <Readout
        name="Heading"
        unit="°"
        value={now && pose?.heading_deg != null ? String(Math.round(pose.heading_deg) % 360) : null}
      />
      <Readout name="Rate" unit="fps" value={now && vehicle.status?.frames_per_s.toFixed(1)} />
      <Readout name="Delay" unit="ms" value={now?.delayS == null ? null : (now.delayS * 1000).toFixed(0)} />
    </dl>
  );
}

function Readout({ name, unit, value }: { name: string; unit: string; value?: string | null }) {
  return (
    <div>
      <dt>{name}</dt>
      <dd>{value ? `${value}${unit === "°" ? "" : " "}${unit}` : "–"}</dd>
    </div>
  );
}

/** Across the picture whenever it is not live. */
export function NotLiveBanner({ online }: { online: boolean }) {
  const state = videoState.value;
  if (state === "live") return null;
  const cause =
    link.value !== "up" ? "The station is out of reach" : online ? "No new video" : "The aircraft is offline";
  if (!shot.value) return <p class="viewer-note">{cause === "No new video" ? "Waiting for video…" : cause}</p>;
  const age = ageS(shot.value.frame);
  const old = Number.isFinite(age) ? `${duration(age)} old` : "age unknown";
  const stopped = !newest.value || isStale(newest.value);
  const sharp = (shot.value.image?.width ?? 0) >= shot.value.frame.width;
  const parts = state === "frozen" ? ["Frozen", old, sharp ? "full size" : "preview"] : ["Not live", old];
  return <p class="viewer-banner">{[...parts, ...(stopped ? [cause] : [])].join(" · ")}</p>;
}
