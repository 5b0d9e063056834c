import { TriangleAlert } from "lucide-preact";
import { link } from "../api/socket";
import { station, vehicleId, vehicles } from "../state/station";

function problems(): [who: string, what: string][] {
  if (link.value === "down") return [["Station", "out of reach. Trying again; your clicks are kept until it answers."]];
  const ofAircraft = vehicles.value.flatMap(({ id, name, online, status }) => {
    const away = id === vehicleId.value ? ["offline. It gets your clicks when it returns."] : [];
    return (online ? (status?.problems ?? []) : away).map((what): [string, string] => [name, what]);
  });
  return [...(station.value?.problems ?? []).map((what): [string, string] => ["Station", what]), ...ofAircraft];
}

export function Problems() {
  return (
    <div class="problems" role="alert">
      {problems().map(([who, what], index) => (
        <p key={index}>
          <TriangleAlert aria-hidden="true" />
          <span>
            <b>{who}:</b> {what}
          </span>
        </p>
      ))}
    </div>
  );
}
