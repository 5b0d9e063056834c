import { signal } from "@preact/signals";
import { Trash2 } from "lucide-preact";
import { path } from "../api/http";
import type { Flight } from "../api/types";
import { notify } from "../state/notices";
import { flightId, flightLink } from "../state/route";
import { isFlying } from "../state/station";
import { IconButton } from "../ui/Button";
import { askToDelete } from "../ui/deleting";
import { dayAndMinute } from "../ui/words";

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
      onClick={() => ask(flight)}
    />
  );
}

function ask(flight: Flight) {
  askToDelete(
    path`/flights/${flight.id}`,
    `${flight.vehicle_name}, ${dayAndMinute(flight.started_at)}`,
    WARNING,
    () => {
      deletedFlightIds.value = [...deletedFlightIds.value, flight.id];
      if (flightId.value === flight.id) location.replace(flightLink());
      notify("The flight is deleted");
    },
  );
}
