/** The page's clock, and how old a frame is by it. */

import { signal } from "@preact/signals";

/** With the tick, this marks stopped video within two seconds. */
export const STALE_AFTER_S = 1.7;
const TICK_MS = 200;
const PONGS_KEPT = 8;

let last = { steady: performance.now(), wall: Date.now() };
let sleptMs = 0;

/** Seconds that never run backwards and, unlike `performance.now()`, go on while the device sleeps. */
export function clockS() {
  const next = { steady: performance.now(), wall: Date.now() };
  const missedMs = next.wall - last.wall - (next.steady - last.steady);
  if (missedMs > 100) sleptMs += missedMs;
  last = next;
  return (next.steady + sleptMs) / 1000;
}

export const nowS = signal(clockS());
export const tick = () => {
  nowS.value = clockS();
};
setInterval(tick, TICK_MS);

/** Each is the station's clock less ours, too large by one ping's journey. */
const offsetsS = signal<number[]>([]);

export function notePong(sentS: number, stationS: number, firstOnSocket: boolean) {
  offsetsS.value = [stationS - sentS, ...(firstOnSocket ? [] : offsetsS.value)].slice(0, PONGS_KEPT);
}

/**
 * Never too small, so old video cannot pass for live, and infinite until the station has answered a ping.
 * `arrived_s` guards against a station whose clock has started again since it sent the frame.
 */
export function ageS(frame: { captured_clock_s: number; arrived_s?: number }) {
  const byStation = nowS.value + Math.min(...offsetsS.value) - frame.captured_clock_s;
  return Math.max(byStation, nowS.value - (frame.arrived_s ?? nowS.value));
}
