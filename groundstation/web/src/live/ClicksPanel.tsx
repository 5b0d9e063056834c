import { Undo2 } from "lucide-preact";
import { useMemo } from "preact/hooks";
import { type Entry, entriesOf, holdUp } from "../state/orders";
import { vehicleById } from "../state/station";
import { undo, undoable } from "../state/teaching";
import { IconButton } from "../ui/Button";
import { StageBadge } from "../ui/StageBadge";
import { percent, TAG_LABELS, undoReach, when } from "../ui/words";

const ROWS = 50;

/** What the operator has told this aircraft, and what became of it. */
export function ClicksPanel({ vehicleId }: { vehicleId: string }) {
  const reached = undoable(vehicleId).map(({ id }) => id);
  const entries = entriesOf(vehicleId).filter(({ type, stage }) => type !== "undo" || stage !== "done");
  const rows = entries.slice(-ROWS).reverse();
  return (
    <section class="panel clicks" aria-label="Clicks">
      <header>
        <h2>Clicks</h2>
        <small>{undoReach(reached.length)}</small>
      </header>
      <ul class="scroll">
        {rows.map((entry) => (
          <ClickRow
            key={entry.id}
            entry={entry}
            what={describe(entry)}
            why={explain(entry)}
            undoable={reached.includes(entry.id)}
          />
        ))}
        {rows.length === 0 && <li class="empty">Each click shows here, from sent to learned.</li>}
      </ul>
    </section>
  );
}

interface RowProps {
  entry: Entry;
  what: string;
  why?: string | null;
  undoable: boolean;
}

/** The list is drawn again several times while a click is on its way, so a row that has not changed is kept. */
function ClickRow({ entry, what, why, undoable }: RowProps) {
  return useMemo(
    () => (
      <li data-stage={entry.stage}>
        <time>{when(entry.created_at)}</time>
        <span class="what" data-kind={entry.kind}>
          {what}
        </span>
        <StageBadge entry={entry} />
        {undoable && (
          <IconButton
            icon={Undo2}
            class="quiet"
            label="Undo this click"
            onClick={() => undo(entry.vehicle_id, entry.id)}
          />
        )}
        {why && <small class="why">{why}</small>}
      </li>
    ),
    [entry.stage, entry.created_at, what, why, undoable],
  );
}

function describe(entry: Entry) {
  const targets = vehicleById(entry.vehicle_id)?.status?.targets ?? [];
  const known = targets.find(({ id }) => id === entry.target_id || id === entry.target);
  const name = known?.name ?? entry.name ?? entry.target ?? "a target";
  switch (entry.type) {
    case "tag":
      if (entry.contact_id) return `${entry.kind === "not" ? "Dismissed" : "Confirmed"} a contact`;
      return entry.kind === "target"
        ? `${entry.w ? "Box on" : "Click on"} ${name}`
        : `${TAG_LABELS[entry.kind ?? "not"]}: ${name}`;
    case "undo":
      return "Undo";
    case "insist":
      return "Keep a click";
    case "answer":
      return entry.is_target === null ? "Skipped a question" : `Answered ${entry.is_target ? "yes" : "no"}: ${name}`;
    case "restore":
      return `Restore ${name}`;
    case "sensitivity":
      return `Sensitivity ${percent(entry.sensitivity ?? 0)}`;
    case "rename":
      return `Rename to ${entry.name}`;
    case "delete":
      return `Delete ${name}`;
    case "save":
      return entry.send_to ? `Send ${name} to ${vehicleById(entry.send_to)?.name}` : `Save ${name}`;
    case "load":
      return `Load ${name}`;
  }
}

function explain({ stage, error, vehicle_id }: Entry) {
  if (stage === "sending") return holdUp.value && `Trying again: ${holdUp.value}`;
  if (stage === "sent")
    return vehicleById(vehicle_id)?.online ? null : "Stored, and waiting for the aircraft to return";
  return error;
}
