/** The live picture of the chosen aircraft. */

import { batch, computed, effect, signal } from "@preact/signals";
import { ageS, STALE_AFTER_S, tick } from "../api/clock";
import { getBlob, path, send } from "../api/http";
import type { LiveFrame } from "../api/types";
import { decodeShot, type Shot } from "../viewer/shot";
import { complain } from "./notices";
import { view } from "./route";
import { vehicleId } from "./station";

export const shot = signal<Shot<LiveFrame> | null>(null);
/** The newest frame that has arrived, which differs from the one shown while frozen. */
export const newest = signal<LiveFrame | null>(null);
export const frozen = signal(false);
/** From capture to this screen, smoothed. */
export const delayS = signal<number | null>(null);

export const isStale = (frame: LiveFrame) => ageS(frame) > STALE_AFTER_S;
export const videoState = computed(() => {
  if (!shot.value) return "none";
  return frozen.value ? "frozen" : isStale(shot.value.frame) ? "stale" : "live";
});

const visible = signal(!document.hidden);
document.addEventListener("visibilitychange", () => {
  tick();
  visible.value = !document.hidden;
});
export const watched = computed(() => (visible.value && view.value === "live" ? vehicleId.value : null));

effect(() => {
  vehicleId.value;
  batch(() => {
    shot.value = newest.value = delayS.value = null;
    frozen.value = false;
  });
});

let arrivals = 0;
let shownArrival = 0;

export async function showFrame(frame: LiveFrame, jpeg: BlobPart, heat: BlobPart | null) {
  if (frame.vehicle_id !== vehicleId.value) return;
  newest.value = frame;
  if (frozen.value) return;
  const arrival = ++arrivals;
  // After a click the aircraft sends the last picture again with new heat, and the operator is waiting for that.
  const repeated = arrival === shownArrival + 1 && shot.value?.frame.captured_at === frame.captured_at;
  const decoded = await decodeShot(frame, repeated ? null : new Blob([jpeg]), heat === null ? null : new Blob([heat]));
  if (frozen.value || arrival < shownArrival || frame.vehicle_id !== vehicleId.value) return decoded.image?.close();
  const next = { ...decoded, image: decoded.image ?? shot.value?.image ?? null };
  shownArrival = arrival;
  batch(() => {
    tick();
    replace(next);
    const age = ageS(frame);
    if (age <= STALE_AFTER_S) delayS.value = age + 0.85 * ((delayS.value ?? age) - age);
  });
}

function replace(next: Shot<LiveFrame>) {
  // Megabytes many times a second are too much to leave to the collector.
  if (next.image !== shot.value?.image) shot.value?.image?.close();
  shot.value = next;
}

export function toggleFreeze() {
  const frameId = shot.value?.frame.frame_id;
  frozen.value = !frozen.value && frameId !== undefined;
  if (!frozen.value || !frameId) return;
  send("POST", path`/frames/${frameId}/hold`).then(() => sharpen(frameId), complain("No full-size picture"));
}

/** Swap the frozen preview for the station's best copy of the same frame. */
export async function sharpen(frameId: string) {
  const held = () => (frozen.value && shot.value?.frame.frame_id === frameId ? shot.value : null);
  if (!held()) return;
  const image = await getBlob(path`/frames/${frameId}/image`).then(createImageBitmap, () => null);
  const current = held();
  if (current && image && image.width >= (current.image?.width ?? 0)) replace({ ...current, image });
  else image?.close();
}
