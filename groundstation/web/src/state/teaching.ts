/** Which target a click teaches, and what undo would take back. */

import { effect, signal } from "@preact/signals";
import type { Box, Frame, TagKind, TargetStatus } from "../api/types";
import { type Entry, entriesOf, justHandledIds, order, underWay } from "./orders";
import { remembered } from "./remembered";
import { vehicleById, vehicles } from "./station";

export type Tool = "target" | "box" | "not";
export const tool = signal<Tool>("target");

/** A target without an id is only a name: the aircraft starts it on the first click. */
export interface Choice {
  id: string | null;
  name: string;
}
const choices = remembered<Record<string, Choice>>("targets", {}, "sessionStorage");

/** The aircraft's targets as they will be once it has handled the orders on their way. */
export function targetsOf(vehicleId: string): TargetStatus[] {
  const coming = comingOrders(vehicleId);
  const last = (type: Entry["type"], id: string) => coming.findLast((it) => it.type === type && it.target_id === id);
  return (vehicleById(vehicleId)?.status?.targets ?? [])
    .filter(({ id }) => !last("delete", id))
    .map((target) => ({ ...target, name: last("rename", target.id)?.name ?? target.name }));
}

export const comingOrders = (vehicleId: string) =>
  entriesOf(vehicleId).filter((it) => underWay(it) || (it.stage === "done" && justHandledIds.value.includes(it.id)));

/** A chosen target that has gone stays chosen, by name, so that the next click cannot teach another by accident. */
export function chosenTarget(vehicleId: string): Choice {
  const [targets, choice] = [targetsOf(vehicleId), choices.value[vehicleId]];
  if (!choice) return targets[0] ?? { id: null, name: freeName(vehicleId) };
  const match = targets.find(({ id }) => id === choice.id) ?? targets.find(({ name }) => name === choice.name);
  return match ?? { id: null, name: choice.name };
}

export function chooseTarget(vehicleId: string, choice: Choice | null) {
  const { [vehicleId]: _, ...others } = choices.peek();
  choices.value = choice ? { ...others, [vehicleId]: { id: choice.id, name: choice.name } } : others;
}

effect(() => {
  for (const { id } of vehicles.value) {
    const [now, before] = [chosenTarget(id), choices.value[id]];
    if (now.id !== null && (now.id !== before?.id || now.name !== before.name)) chooseTarget(id, now);
  }
});

export function freeName(vehicleId: string) {
  const taken = targetsOf(vehicleId).map(({ name }) => name);
  let number = taken.length + 1;
  while (taken.includes(`Target ${number}`)) number++;
  return `Target ${number}`;
}

export function teach(vehicleId: string, frame: Frame, kind: TagKind, place: Partial<Box> = {}) {
  const target = (kind === "not" && accused(vehicleId, frame, place)) || chosenTarget(vehicleId);
  // By name, since the id of a target that has just gone would start a new one called that.
  order(vehicleId, { type: "tag", frame_id: frame.frame_id, kind, target: target.name, ...place });
}

/** "Not this" on a detection corrects the target that made it, whichever one is chosen. */
function accused(vehicleId: string, frame: Frame, { x = Number.NaN, y = Number.NaN }: Partial<Box>) {
  const hits = (frame.result?.detections ?? []).filter(
    (box) => Math.abs(x - box.x) <= box.w / 2 && Math.abs(y - box.y) <= box.h / 2,
  );
  const hit = hits.find(({ target_id }) => target_id === chosenTarget(vehicleId).id) ?? hits[0];
  return targetsOf(vehicleId).find(({ id }) => id === hit?.target_id);
}

/** The clicks that the aircraft has learned or is about to, oldest first. */
function standing(vehicleId: string): Entry[] {
  const entries = entriesOf(vehicleId).filter(({ stage }) => stage !== "refused" && stage !== "undone");
  const takenBack = new Set(comingOrders(vehicleId).flatMap(({ type, tag_id }) => (type === "undo" ? [tag_id] : [])));
  const teaches = ({ type, is_target }: Entry) => type === "tag" || (type === "answer" && is_target !== null);
  return entries.filter((entry) => teaches(entry) && !takenBack.has(entry.id));
}

/** Those that undo reaches. One still on its way counts, as the undo will follow it. */
export function undoable(vehicleId: string): Entry[] {
  const reached = new Set([
    ...(vehicleById(vehicleId)?.status?.undoable_tag_ids ?? []),
    ...comingOrders(vehicleId).map(({ id }) => id),
  ]);
  return standing(vehicleId).filter(({ id }) => reached.has(id));
}

/** What the undo button takes back: the last click, and never an earlier one because that is out of reach. */
export function lastClick(vehicleId: string) {
  const reached = new Set(undoable(vehicleId).map(({ id }) => id));
  const targetIds = targetsOf(vehicleId).map(({ id }) => id);
  const last = standing(vehicleId).findLast(
    ({ id, target_id }) => reached.has(id) || targetIds.includes(target_id ?? ""),
  );
  return last && reached.has(last.id) ? last : undefined;
}

export function undo(vehicleId: string, tagId = lastClick(vehicleId)?.id) {
  if (tagId) order(vehicleId, { type: "undo", tag_id: tagId });
}
