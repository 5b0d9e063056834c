import { useComputed } from "@preact/signals";
import { useEffect, useMemo } from "preact/hooks";
import { get, path, withQuery } from "../api/http";
import type { Contact, Flight, FlightMap } from "../api/types";
import { ContactsPanel } from "../contacts/ContactsPanel";
import { MapPanel } from "../map/MapPanel";
import { positivesOnly } from "../state/preferences";
import { useLoaded } from "../ui/hooks";
import { Playback } from "./Playback";
import { makePlayer } from "./player";

const NONE: Contact[] = [];

/** Give it the flight's id as its key. */
export function RecordedFlight({ flight }: { flight: Flight }) {
  const { id, frames } = flight;
  const player = useMemo(() => makePlayer(id), []);
  useEffect(() => {
    player.seek(player.shot.peek()?.frame.captured_at);
    return player.pause;
  }, [positivesOnly.value]);

  const map = useLoaded(async () => [{ id, ...(await get<FlightMap>(path`/flights/${id}/map`)) }], [frames]);
  const contacts = useLoaded(() => allContacts(id), []);
  const aircraft = useComputed(() => {
    const frame = player.shot.value?.frame;
    return frame ? [{ ...frame, flightId: id, name: flight.vehicle_name, stale: false, main: true }] : [];
  });

  return (
    <>
      <Playback flight={flight} player={player} />
      <div class="side">
        <MapPanel live={false} aircraft={aircraft} flights={map.data} onFrame={player.open} />
        <ContactsPanel flightId={id} recorded={contacts.data.value ?? NONE} />
      </div>
    </>
  );
}

async function allContacts(flight_id: string, cursor?: string): Promise<Contact[]> {
  const url = withQuery(path`/contacts`, { flight_id, cursor, limit: 1000 });
  const { contacts, next } = await get<{ contacts: Contact[]; next: string | null }>(url);
  return next === null ? contacts : [...contacts, ...(await allContacts(flight_id, next))];
}
