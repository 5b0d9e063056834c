import { useComputed } from "@preact/signals";
import { RadioTower } from "lucide-preact";
import { link } from "../api/socket";
import { ContactsPanel } from "../contacts/ContactsPanel";
import { ReviewPanel } from "../review/ReviewPanel";
import { vehicle, vehicleId } from "../state/station";
import { TargetsPanel } from "../targets/TargetsPanel";
import { ClicksPanel } from "./ClicksPanel";
import { LiveMap } from "./LiveMap";
import { LiveVideo } from "./LiveVideo";

export function LiveView() {
  const id = vehicleId.value;
  const flightId = useComputed(() => vehicle.value?.flight_id ?? null).value;
  return (
    <main class="live-view">
      {id === null ? (
        <NoAircraft />
      ) : (
        <>
          <LiveVideo vehicleId={id} />
          <TargetsPanel vehicleId={id} />
          <ClicksPanel vehicleId={id} />
          <ReviewPanel vehicleId={id} />
        </>
      )}
      <div class="side">
        <LiveMap />
        <ContactsPanel flightId={flightId} />
      </div>
    </main>
  );
}

function NoAircraft() {
  return (
    <section class="panel no-aircraft empty">
      <RadioTower size={44} />
      <h2>{link.value === "up" ? "Waiting for an aircraft" : "Connecting to the station"}</h2>
      <p>
        Video appears here when the pilot starts <code>clickbait fly</code> with this station's address and token.
      </p>
    </section>
  );
}
