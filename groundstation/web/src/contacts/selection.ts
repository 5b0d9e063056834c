import { computed, signal } from "@preact/signals";
import type { Contact, Verdict } from "../api/types";
import { markRead } from "../state/alerts";

export const openContactId = signal<string | null>(null);
/** Null is everything but the dismissed. */
export const verdictFilter = signal<Exclude<Verdict, "open"> | null>(null);
/** What the contacts panel covers before the filter. The map shows the same. */
export const contactsInScope = signal<Contact[]>([]);

export const passes = ({ verdict }: Contact) =>
  verdictFilter.value === null ? verdict !== "dismissed" : verdict === verdictFilter.value;

export const mappedContacts = computed(() =>
  contactsInScope.value.filter((contact) => passes(contact) || contact.id === openContactId.value),
);

export function openContact(id: string | null) {
  openContactId.value = id;
  if (id !== null) markRead(id);
}
