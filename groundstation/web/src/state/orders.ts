/** Clicks and other orders, from this page to the aircraft. They leave in order, and are retried under one id. */

import { batch, computed, effect, signal } from "@preact/signals";
import { ApiError, path, send } from "../api/http";
import { token } from "../api/token";
import type { Order, Request, Vehicle } from "../api/types";
import { notify, reasonOf } from "./notices";
import { remembered } from "./remembered";

const MAX_UNSENT = 100;
const KEPT_PER_VEHICLE = 200;
const RETRY_AFTER_MS = 1000;
const JUST_HANDLED_MS = 2000;

/** "sending" has yet to reach the station's store, and "sent" the aircraft. */
export type Stage = "sending" | "sent" | "done" | "refused" | "undone";
export type Entry = Partial<Order> & Pick<Order, "id" | "vehicle_id" | "type" | "created_at"> & { stage: Stage };

interface Unsent {
  id: string;
  vehicle_id: string;
  created_at: number;
  request: Request;
}

const unsent = remembered<Unsent[]>("unsent", [], "sessionStorage");
const stored = signal<Order[]>([]);
const turnedAway = signal<Entry[]>([]);
/** Why the oldest unsent order is still here. */
export const holdUp = signal<string | null>(null);
/** Orders given on this page that are under way, or were handled a moment ago. */
export const recentIds = signal<string[]>([]);
/** Orders from anywhere that were handled so lately that the aircraft's status may not show them yet. */
export const justHandledIds = signal<string[]>([]);

const stageOf = (order: Order): Stage =>
  order.error !== null ? "refused" : order.undone ? "undone" : order.applied ? "done" : "sent";
export const underWay = ({ stage }: Entry) => stage === "sending" || stage === "sent";
const entryOf = ({ request, ...rest }: Unsent): Entry => ({ ...request, ...rest, stage: "sending" });

/** Oldest first. */
export const entries = computed<Entry[]>(() => {
  const known: Entry[] = stored.value.map((order) => ({ ...order, stage: stageOf(order) }));
  for (const refused of turnedAway.value) {
    known.splice(known.findLastIndex(({ created_at }) => created_at <= refused.created_at) + 1, 0, refused);
  }
  return [...known, ...unsent.value.filter(({ id }) => !known.some((each) => each.id === id)).map(entryOf)];
});

export const entriesOf = (vehicleId: string) => entries.value.filter((entry) => entry.vehicle_id === vehicleId);

export function order(vehicleId: string, request: Request) {
  if (unsent.value.length >= MAX_UNSENT) return notify(`Not sent: ${MAX_UNSENT} clicks are already waiting`, "bad");
  const id = Array.from(crypto.getRandomValues(new Uint32Array(3)), (part) => part.toString(36)).join("");
  batch(() => {
    recentIds.value = [...recentIds.value, id];
    unsent.value = [...unsent.value, { id, vehicle_id: vehicleId, created_at: Date.now() / 1000, request }];
  });
}

export function noteOrder(next: Order) {
  const before = stored.value.find(({ id }) => id === next.id);
  if (before?.applied && !next.applied) return; // the answer to the POST, overtaken by the socket
  const others = stored.value.filter((each) => each !== before);
  const oldest = others.filter(({ vehicle_id }) => vehicle_id === next.vehicle_id).at(-KEPT_PER_VEHICLE);
  stored.value = [...others.filter((each) => each !== oldest), next].sort((a, b) => a.number - b.number);
  if (next.applied && !before?.applied) settle(next.id, next.error);
}

/** An aircraft's status names a learned tag at once. Its answer carries a picture, so on a slow link it comes later. */
export function noteLearned({ id: vehicleId, status }: Vehicle) {
  for (const order of stored.value) {
    if (order.applied || order.vehicle_id !== vehicleId || !status?.undoable_tag_ids.includes(order.id)) continue;
    noteOrder({ ...order, applied: true });
  }
}

export function replaceOrders(all: Order[]) {
  stored.value = all.toSorted((a, b) => a.number - b.number);
  for (const { id, applied, error } of all) if (applied && recentIds.value.includes(id)) settle(id, error);
}

function settle(id: string, error: string | null) {
  if (error !== null && recentIds.value.includes(id)) notify(`Refused: ${error}`, "bad");
  justHandledIds.value = [...justHandledIds.value, id];
  setTimeout(() => {
    for (const list of [recentIds, justHandledIds]) list.value = list.value.filter((each) => each !== id);
  }, JUST_HANDLED_MS);
}

async function deliver(next: Unsent) {
  const { type, ...tag } = next.request;
  const route = path`/vehicles/${next.vehicle_id}/${type === "tag" ? "tags" : "orders"}`;
  try {
    noteOrder(await send<Order>("POST", route, { id: next.id, ...(type === "tag" ? tag : next.request) }));
  } catch (error) {
    if (!(error instanceof ApiError) || error.worthRetrying) {
      holdUp.value = reasonOf(error);
      return new Promise((resolve) => setTimeout(resolve, RETRY_AFTER_MS));
    }
    turnedAway.value = [...turnedAway.value.slice(-20), { ...entryOf(next), stage: "refused", error: error.message }];
    settle(next.id, error.message);
  }
  holdUp.value = null;
  unsent.value = unsent.value.slice(1);
}

// They outlive a reload, but not the tab.
addEventListener("beforeunload", (event) => unsent.peek().length > 0 && event.preventDefault());

const delivering = signal(false);
effect(() => {
  const next = unsent.value[0];
  if (delivering.value || !next || token.value === null) return;
  delivering.value = true;
  deliver(next).finally(() => {
    delivering.value = false;
  });
});
