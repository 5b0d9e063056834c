/** How numbers, times and states are put to the operator. */

import type { Contact, Location, TagKind, TrackState } from "../api/types";
import type { Entry } from "../state/orders";
import { setAsideIds } from "../state/station";

const formatter = (options: Intl.DateTimeFormatOptions) => {
  const format = new Intl.DateTimeFormat(undefined, { hourCycle: "h23", ...options });
  return (unixS: number) => format.format(unixS * 1000);
};
export const timeOfDay = formatter({ timeStyle: "medium" });
export const dateAndTime = formatter({ dateStyle: "medium", timeStyle: "medium" });
export const dayAndMinute = formatter({ month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" });

const isToday = (unixS: number) => new Date(unixS * 1000).toDateString() === new Date().toDateString();
export const when = (unixS: number) => (isToday(unixS) ? timeOfDay(unixS) : dayAndMinute(unixS));

export const percent = (share: number) => `${Math.round(share * 100)}%`;
const numbers = new Intl.NumberFormat();
export const count = (number: number, thing: string) => `${numbers.format(number)} ${thing}${number === 1 ? "" : "s"}`;

export function duration(seconds: number) {
  const minutes = Math.floor(seconds / 60);
  if (minutes < 1) return `${Math.floor(seconds)} s`;
  return minutes < 60
    ? `${minutes} min ${Math.floor(seconds % 60)} s`
    : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export const TRACK_LABELS: Record<TrackState, string> = {
  following: "Following",
  lost: "Lost, looking",
  wants_click: "Wants a click",
};

export const TAG_LABELS: Record<TagKind, string> = {
  target: "Target",
  not: "Not this",
  present: "In view",
  absent: "Not in view",
};

export const isSetAside = ({ id }: Entry) => setAsideIds.value.includes(id);

export function stageLabel(entry: Entry) {
  if (isSetAside(entry)) return "Set aside";
  const { type, stage } = entry;
  const done = type === "tag" ? "Learned" : "Done";
  return { sending: "Sending", sent: "Sent", done, refused: "Refused", undone: "Undone" }[stage];
}

export const undoReach = (clicks: number) =>
  clicks ? `Undo reaches back ${count(clicks, "click")}` : "Nothing to undo";

/** As in the exports, so that the operator and a ground team call a contact the same. */
export const contactName = ({ target, id }: Contact) => `${target} ${id.replace(/^.*?(.{0,4}(-\d+)?)$/, "$1")}`;

/** The radius is rounded up, so that it never claims more than is known. */
export function placeLabel(location: Location | null) {
  if (!location) return "No position";
  return location.kind === "located" ? `Located ±${Math.ceil(location.radius_m ?? 0)} m` : "Seen from here";
}
