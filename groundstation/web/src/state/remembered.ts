import { effect, signal } from "@preact/signals";

/** A signal that outlives a reload: in this tab with `sessionStorage`, in this browser with `localStorage`. */
export function remembered<T>(key: string, initial: T, storage: "localStorage" | "sessionStorage" = "localStorage") {
  const name = `clickbait.${key}`;
  const value = signal<T>(orIfBlocked(() => JSON.parse(window[storage].getItem(name) ?? ""), initial));
  effect(() => {
    const text = JSON.stringify(value.value);
    orIfBlocked(() => window[storage].setItem(name, text), undefined);
  });
  return value;
}

/** Storage may be empty, full or forbidden, and none of that may stop a search. */
function orIfBlocked<T>(use: () => T, fallback: T): T {
  try {
    return use();
  } catch {
    return fallback;
  }
}
