/** Moves through one recorded flight. Only the newest request is shown, however the answers arrive. */

import { signal } from "@preact/signals";
import { get, path, withQuery } from "../api/http";
import type { Frame } from "../api/types";
import { complain } from "../state/notices";
import { positivesOnly } from "../state/preferences";
import { loadShot, type Shot } from "../viewer/shot";

/** Playback skips over longer gaps, such as those between positives. */
const LONGEST_WAIT_S = 0.5;
/** A frame that was searched again after a click is recorded twice, under one time. */
const SAME_MOMENT_S = 1e-4;

export type Player = ReturnType<typeof makePlayer>;

export function makePlayer(flightId: string) {
  const shot = signal<Shot | null>(null);
  const playing = signal(false);
  /** True once a search has found no frame at all. */
  const empty = signal(false);
  let requests = 0;

  async function framesFrom(at: number | undefined, reverse: boolean) {
    const query = { at, reverse, positives: positivesOnly.peek(), limit: 1 };
    return (await get<{ frames: Frame[] }>(withQuery(path`/flights/${flightId}/frames`, query))).frames;
  }

  async function show(find: () => Promise<Frame | undefined>) {
    const request = ++requests;
    const frame = await find().catch(complain("No frame"));
    const next = frame && request === requests && (await loadShot(frame).catch(complain("No picture")));
    if (!next || request !== requests) return false;
    shot.value?.image?.close();
    shot.value = next;
    return true;
  }

  async function neighbour(direction: 1 | -1) {
    const at = shot.value?.frame.captured_at;
    return (await framesFrom(at === undefined ? at : at + direction * SAME_MOMENT_S, direction < 0))[0];
  }

  async function nearest(at?: number) {
    const sides = await Promise.all([framesFrom(at, false), at === undefined ? [] : framesFrom(at, true)]);
    const gap = (frame: Frame) => Math.abs(frame.captured_at - (at ?? 0));
    empty.value = sides.flat().length === 0;
    return sides.flat().sort((a, b) => gap(a) - gap(b))[0];
  }

  // While the timeline is dragged, one search runs at a time and the newest place waits for it.
  let seeking = false;
  let waiting: { at?: number } | null = null;
  async function seek(at?: number) {
    pause();
    waiting = { at };
    if (seeking) return;
    for (seeking = true; waiting; ) {
      const place: { at?: number } = waiting;
      waiting = null;
      await show(() => nearest(place.at));
    }
    seeking = false;
  }

  let plays = 0;
  async function play() {
    const run = ++plays;
    playing.value = true;
    while (run === plays) {
      const started = performance.now();
      const paced = async () => {
        const next = await neighbour(1);
        const gapS = Math.min((next?.captured_at ?? 0) - (shot.value?.frame.captured_at ?? 0), LONGEST_WAIT_S);
        await new Promise((resolve) => setTimeout(resolve, gapS * 1000 - (performance.now() - started)));
        return next;
      };
      if (!(await show(paced)) && run === plays) pause();
    }
  }

  function pause() {
    if (playing.peek()) requests++; // the frame on its way must not replace the one that the operator stopped on
    plays++;
    playing.value = false;
  }

  const goTo = (find: () => Promise<Frame | undefined>) => {
    pause();
    return show(find);
  };

  return {
    shot,
    playing,
    empty,
    seek,
    pause,
    toggle: () => (playing.value ? pause() : play()),
    step: (direction: 1 | -1) => goTo(() => neighbour(direction)),
    open: (frameId: string) => goTo(() => get<Frame>(path`/frames/${frameId}`)),
  };
}
