import { useComputed } from "@preact/signals";
import { ageS } from "../api/clock";
import { get, ifMissing, path, withQuery } from "../api/http";
import type { FlightMap } from "../api/types";
import type { Aircraft } from "../map/aircraft";
import { MapPanel } from "../map/MapPanel";
import { vehicle, vehicleId, vehicles } from "../state/station";
import { isStale, newest } from "../state/video";
import { openDialog } from "../ui/Dialog";
import { useLoaded, useSampled } from "../ui/hooks";
import { FrameDialog } from "../viewer/FrameDialog";

const REFRESH_MS = 2000;
/** An aircraft crosses a few pixels in this time, and redrawing the map costs as much as a frame of video. */
const MOVE_EVERY_MS = 333;
const POINTS = { watched: 1500, other: 300 };
/** Other aircraft report once a second, so their places count as stale later than video does. */
const UNWATCHED_STALE_AFTER_S = 4;

const placeAircraft = () =>
  vehicles.value.flatMap(({ id, name, flight_id, latest }): Aircraft[] => {
    const main = id === vehicleId.value;
    const watched = main ? newest.value : null;
    const seen = watched ?? latest;
    if (!seen) return [];
    const stale = watched ? isStale(watched) : ageS(seen) > UNWATCHED_STALE_AFTER_S;
    return [{ flightId: flight_id, name, pose: seen.pose, footprint: seen.footprint, stale, main }];
  });

export function LiveMap() {
  const aircraft = useSampled(placeAircraft, MOVE_EVERY_MS);
  const flightIds = useComputed(() => vehicles.value.flatMap((it) => (it.latest ? [it.flight_id] : [])).join()).value;
  const mainId = useComputed(() => vehicle.value?.flight_id).value;

  async function load() {
    const shown = vehicles.value.filter(({ latest, flight_id }) => latest || flight_id === mainId);
    const each = shown.map(async ({ flight_id: id }) => {
      const points = id === mainId ? POINTS.watched : POINTS.other;
      const map = await get<FlightMap>(withQuery(path`/flights/${id}/map`, { points })).catch(ifMissing);
      return { id, track: [], positives: [], ...map };
    });
    return Promise.all(each);
  }
  const { data: flights } = useLoaded(load, [flightIds, mainId], REFRESH_MS);

  return (
    <MapPanel live aircraft={aircraft} flights={flights} onFrame={(id) => openDialog(<FrameDialog frameId={id} />)} />
  );
}
