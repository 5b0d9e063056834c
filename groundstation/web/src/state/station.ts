/** The page's copy of what the station knows. */

import { batch, computed, signal } from "@preact/signals";
import { link } from "../api/socket";
import type { Contact, SavedTarget, Station, Update, Vehicle } from "../api/types";
import { noteContacts } from "./alerts";
import { noteLearned, noteOrder, replaceOrders } from "./orders";
import { remembered } from "./remembered";

export const station = signal<Station | null>(null);
export const vehicles = signal<Vehicle[]>([]);
export const contacts = signal<Contact[]>([]); // newest first
export const library = signal<SavedTarget[]>([]);

export const chosenVehicleId = remembered<string | null>("vehicle", null, "sessionStorage");
/** Once an aircraft has been seen online, the view never leaves it by itself. */
export const vehicle = computed(() => vehicleById(chosenVehicleId.value) ?? vehicles.value[0] ?? null);
export const vehicleId = computed(() => vehicle.value?.id ?? null);

export const vehicleById = (id: string | null) => vehicles.value.find((each) => each.id === id);
/** Whether what is known of an aircraft is current. */
export const inTouch = (id: string) => link.value === "up" && vehicleById(id)?.online === true;
export const isFlying = (flightId: string) => vehicles.value.some((each) => each.online && each.flight_id === flightId);

// By way of text, so that what shows it is not drawn again with every status.
const setAsideText = computed(() =>
  JSON.stringify(vehicles.value.flatMap(({ status }) => status?.review?.set_aside.map(({ tag_id }) => tag_id) ?? [])),
);
export const setAsideIds = computed<string[]>(() => JSON.parse(setAsideText.value));

const withItem = <T extends { id: string }>(items: T[], item: T) =>
  items.some(({ id }) => id === item.id) ? items.map((old) => (old.id === item.id ? item : old)) : [item, ...items];

export function noteContact(contact: Contact) {
  const known = contacts.value.find(({ id }) => id === contact.id);
  if (known && known.revision > contact.revision) return;
  contacts.value = withItem(contacts.value, contact).sort((a, b) => b.first_seen_at - a.first_seen_at);
}

function setVehicles(all: Vehicle[]) {
  vehicles.value = all.toSorted((a, b) => a.name.localeCompare(b.name) || a.id.localeCompare(b.id));
  if (!vehicleById(chosenVehicleId.value)) chosenVehicleId.value = all.find(({ online }) => online)?.id ?? null;
}

export const applyUpdate = (update: Update) =>
  batch(() => {
    switch (update.type) {
      case "snapshot":
        station.value = update.station;
        setVehicles(update.vehicles);
        if (!update.complete) return; // the store is down, and what the page has is better than nothing
        replaceOrders(update.orders);
        contacts.value = update.contacts;
        library.value = update.targets;
        return noteContacts(update.contacts);
      case "station":
        station.value = update.station;
        return;
      case "vehicle":
        noteLearned(update.vehicle);
        return setVehicles(withItem(vehicles.value, update.vehicle));
      case "order":
        return noteOrder(update.order);
      case "contact":
        noteContact(update.contact);
        return noteContacts([update.contact], true);
      case "target":
        library.value = withItem(library.value, update.target);
        return;
      case "target_deleted":
        library.value = library.value.filter(({ id }) => id !== update.id);
    }
  });
