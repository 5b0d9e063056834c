import { useSignal } from "@preact/signals";
import { History } from "lucide-preact";
import { get, path, withQuery } from "../api/http";
import type { Flight } from "../api/types";
import { flightId, flightLink } from "../state/route";
import { isFlying } from "../state/station";
import { Button } from "../ui/Button";
import { useLoaded } from "../ui/hooks";
import { count, dayAndMinute, duration } from "../ui/words";
import { deletedFlightIds } from "./DeleteFlight";
import { RecordedFlight } from "./RecordedFlight";

const REFRESH_MS = 5000;

export function FlightsView() {
  const pages = useSignal(1);
  const wanted = flightId.value;
  const list = useLoaded(() => flightPages(pages.peek()), [pages.value], REFRESH_MS);
  const flights = list.data.value?.flights.filter(({ id }) => !deletedFlightIds.value.includes(id)) ?? [];
  const listed = flights.find(({ id }) => id === wanted);
  const needsLookup = wanted !== "" && list.data.value !== null && !listed && !deletedFlightIds.value.includes(wanted);
  const older = useLoaded(
    async () => (needsLookup ? get<Flight>(path`/flights/${wanted}`) : null),
    [wanted, needsLookup],
  );
  const flight = listed ?? (older.data.value?.id === wanted ? older.data.value : null);
  // Name the flight in the address, so that a newer one does not take its place on screen.
  if (wanted === "" && flights[0]) location.replace(flightLink(flights[0].id));

  return (
    <main class="flights-view">
      <nav class="panel flights" aria-label="Flights">
        <header>
          <h2>Flights</h2>
        </header>
        <ul class="scroll">
          {flights.map((each) => (
            <FlightRow key={each.id} flight={each} current={each.id === wanted} />
          ))}
          {list.data.value?.more && (
            <li class="empty">
              <Button onClick={() => pages.value++}>Show older</Button>
            </li>
          )}
        </ul>
      </nav>
      {flight ? (
        <RecordedFlight key={flight.id} flight={flight} />
      ) : (
        <section class="panel no-flight empty">
          <History size={44} />
          <p>
            {list.error.value ??
              older.error.value ??
              (list.data.value && !flights[0] ? "No flight is recorded yet." : "Loading…")}
          </p>
        </section>
      )}
    </main>
  );
}

async function flightPages(pages: number, cursor?: string): Promise<{ flights: Flight[]; more: boolean }> {
  const { flights, next } = await get<{ flights: Flight[]; next: string | null }>(
    withQuery(path`/flights`, { cursor }),
  );
  if (next === null || pages === 1) return { flights, more: next !== null };
  const rest = await flightPages(pages - 1, next);
  return { ...rest, flights: [...flights, ...rest.flights] };
}

function FlightRow({ flight, current }: { flight: Flight; current: boolean }) {
  return (
    <li>
      <a href={flightLink(flight.id)} aria-current={current} title={flight.source}>
        <span class="row spread">
          <b>{dayAndMinute(flight.started_at)}</b>
          {isFlying(flight.id) && <span class="badge confirmed">Flying</span>}
        </span>
        <bdi class="clipped">{flight.vehicle_name}</bdi>
        <small>
          {duration((flight.last_at ?? 0) - (flight.first_at ?? 0))} · {count(flight.positives, "positive")}
        </small>
      </a>
    </li>
  );
}
