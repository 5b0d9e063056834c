import { batch, untracked, useSignal } from "@preact/signals";
import type { RefObject } from "preact";
import { useEffect, useLayoutEffect } from "preact/hooks";
import { reasonOf } from "../state/notices";

const RETRY_AFTER_MS = 3000;

export function useSize(element: RefObject<HTMLElement | null>) {
  const size = useSignal({ width: 1, height: 1 });
  useLayoutEffect(() => {
    const measure = () => {
      const { width = 1, height = 1 } = element.current?.getBoundingClientRect() ?? {};
      size.value = { width, height };
    };
    const observer = new ResizeObserver(measure);
    observer.observe(element.current as HTMLElement);
    measure();
    return () => observer.disconnect();
  }, []);
  return size.value;
}

/** Follows something that changes with every frame, but only every `everyMs`. */
export function useSampled<T>(read: () => T, everyMs: number) {
  const sample = useSignal(untracked(read));
  useEffect(() => {
    const timer = setInterval(() => {
      sample.value = read();
    }, everyMs);
    return () => clearInterval(timer);
  }, []);
  return sample;
}

/** Load something whenever `keys` change, again after a failure, and again every `refreshMs` if that is given. */
export function useLoaded<T>(load: () => Promise<T>, keys: unknown[], refreshMs?: number) {
  const data = useSignal<T | null>(null);
  const error = useSignal<string | null>(null);
  useEffect(() => {
    let wanted = true;
    let timer: number | undefined;
    async function attempt() {
      const outcome = await load().then(
        (value) => ({ value, reason: null }),
        (failure) => ({ value: data.peek(), reason: reasonOf(failure) }),
      );
      if (!wanted) return;
      batch(() => {
        data.value = outcome.value;
        error.value = outcome.reason;
      });
      const waitMs = outcome.reason === null ? refreshMs : RETRY_AFTER_MS;
      if (waitMs) timer = setTimeout(attempt, waitMs);
    }
    attempt();
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [...keys, refreshMs]);
  return { data, error };
}
