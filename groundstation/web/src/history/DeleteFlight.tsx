import { signal } from "@preact/signals";
import { Trash2 } from "lucide-preact";
import { ApiError, path, remove, withQuery } from "../api/http";
import type { Flight } from "../api/types";
import { complain, notify } from "../state/notices";
import { flightId, flightLink } from "../state/route";
import { isFlying } from "../state/station";
import { IconButton } from "../ui/Button";
import { openDialog } from "../ui/Dialog";
import { DeleteDialog } from "../ui/questions";
import { dayAndMinute } from "../ui/words";

const CONFLICT = 409;
const WARNING =
  "Its video, its pictures and its contacts are deleted for good, with your verdicts and notes. " +
  "Export the contacts first if you need them. The aircraft keeps what it has learned.";

/** So that a list which was fetched before the deletion does not show them. */
export const deletedFlightIds = signal<string[]>([]);

export function DeleteFlight({ flight }: { flight: Flight }) {
  const flying = isFlying(flight.id);
  return (
    <IconButton
      icon={Trash2}
      class="quiet"
      label="Delete this flight"
      hint={flying ? "A flight cannot be deleted while it is being flown" : "Delete this flight"}
      disabled={flying}
      onClick={() => ask(flight, WARNING, false)}
    />
  );
}

function ask(flight: Flight, warning: string, force: boolean) {
  const name = `${flight.vehicle_name}, ${dayAndMinute(flight.started_at)}`;
  async function onDelete() {
    try {
      await remove(withQuery(path`/flights/${flight.id}`, { force }));
    } catch (error) {
      if (force || !(error instanceof ApiError) || error.status !== CONFLICT) return complain("Not deleted")(error);
      return ask(flight, `Not deleted yet: ${error.message}. Delete it anyway?`, true);
    }
    deletedFlightIds.value = [...deletedFlightIds.value, flight.id];
    if (flightId.value === flight.id) location.replace(flightLink());
    notify("The flight is deleted");
  }
  openDialog(<DeleteDialog name={name} warning={warning} onDelete={onDelete} />);
}
