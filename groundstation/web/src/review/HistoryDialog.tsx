import type { ModelChange } from "../api/types";
import { order } from "../state/orders";
import { vehicleById } from "../state/station";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { count, when } from "../ui/words";

export function HistoryDialog({ vehicleId, targetId }: { vehicleId: string; targetId: string }) {
  const changes = vehicleById(vehicleId)?.status?.review?.history.filter((each) => each.target_id === targetId) ?? [];
  return (
    <Dialog title="History of the model" class="medium">
      <ul class="model-history scroll">
        {changes.toReversed().map((change) => (
          <li key={change.number} data-kind={change.kind}>
            <time>{change.at === null ? "" : when(change.at)}</time>
            <span>{describe(change)}</span>
            {change.restorable && (
              <Button onClick={() => order(vehicleId, { type: "restore", target_id: targetId, change: change.number })}>
                Go back to before this
              </Button>
            )}
          </li>
        ))}
        {changes.length === 0 && <li class="empty">Nothing has changed since this target was loaded.</li>}
      </ul>
      <small>Going back takes out all that was learned since, clicks too. It can be taken back in its turn.</small>
    </Dialog>
  );
}

function describe({ kind, samples }: ModelChange) {
  return {
    taught: "Learned a click",
    set_aside: "Set a click aside",
    insisted: "Kept a click that was set aside",
    answered: "Learned an answer",
    undone: "Undid a click",
    restored: "Went back to an earlier model",
    tracked: `Learned from ${count(samples, "tracked frame")}`,
    accepted: `Accepted ${count(samples, "sample")} that it labelled itself`,
    repaired: `Accepted ${count(samples, "sample")}, after rolling back others`,
    rolled_back: `Rolled back ${count(samples, "sample")} that made it worse`,
  }[kind];
}
