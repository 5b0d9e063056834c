import { signal } from "@preact/signals";

export interface Notice {
  text: string;
  tone: "good" | "bad";
}

const SHOWN_MS = { good: 2500, bad: 9000 };
export const notices = signal<Notice[]>([]);

export function notify(text: string, tone: Notice["tone"] = "good") {
  const notice = { text, tone };
  notices.value = [...notices.value.filter((each) => each.text !== text).slice(-2), notice];
  setTimeout(() => {
    notices.value = notices.value.filter((each) => each !== notice);
  }, SHOWN_MS[tone]);
}

export const reasonOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

/** For `.catch`: tells the operator what failed, and why. */
export const complain = (what: string) => (error: unknown) => notify(`${what}: ${reasonOf(error)}`, "bad");
