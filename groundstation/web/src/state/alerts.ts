/** Announces each contact once. */

import { effect, signal } from "@preact/signals";
import type { Contact } from "../api/types";
import { chime } from "../ui/chime";
import { remembered } from "./remembered";

const IDS_KEPT = 5000;

/** Null until the first snapshot, whose contacts are history and not news. */
const announcedIds = remembered<string[] | null>("announced", null, "sessionStorage");
/** Announced and not yet looked at, newest first. */
export const unreadIds = remembered<string[]>("unread", [], "sessionStorage");
/** The same, but forgotten on reload and when the operator closes the alert. */
export const alertIds = signal<string[]>([]);

export function noteContacts(contacts: Contact[], pushed = false) {
  // The alert of a contact that has gone with its flight could never be closed.
  if (!pushed) alertIds.value = alertIds.value.filter((id) => contacts.some((contact) => contact.id === id));
  const announced = new Set(announcedIds.value);
  const unknown = contacts.filter(({ id }) => !announced.has(id));
  const news = pushed || announcedIds.value !== null ? unknown.filter(({ verdict }) => verdict === "open") : [];
  if (unknown.length > 0 || announcedIds.value === null) {
    announcedIds.value = [...unknown.map(({ id }) => id), ...announced].slice(0, IDS_KEPT);
  }
  for (const { id, verdict } of contacts) if (verdict !== "open") markRead(id);
  if (news.length === 0) return;
  for (const list of [unreadIds, alertIds])
    list.value = [...news.map(({ id }) => id), ...list.value].slice(0, IDS_KEPT);
  chime();
}

export function markRead(id: string) {
  for (const list of [unreadIds, alertIds]) {
    if (list.value.includes(id)) list.value = list.value.filter((each) => each !== id);
  }
}

effect(() => {
  document.title = alertIds.value.length ? `(${alertIds.value.length}) New contact · ClickBAIT` : "ClickBAIT";
});
