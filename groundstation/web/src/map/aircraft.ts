import L from "leaflet";
import type { Viewpoint } from "../api/types";
import { element, markerOf } from "./elements";

export interface Aircraft extends Viewpoint {
  flightId: string;
  name: string;
  stale: boolean;
  /** The one whose video is on screen. */
  main: boolean;
}

export const positionOf = (aircraft?: Aircraft) =>
  aircraft?.pose?.lat == null || aircraft.pose.lon === null ? null : L.latLng(aircraft.pose.lat, aircraft.pose.lon);

/** Aircraft and their footprints. They keep moving, so their shapes are kept and updated. */
export function aircraftLayer(map: L.Map) {
  const shapes = new Map<string, ReturnType<typeof makeShapes>>();

  function makeShapes(at: L.LatLng) {
    const [body, label] = [element("aircraft"), element("map-label")];
    body.append(element("arrow"), label);
    const marker = markerOf(at, body, 0, { interactive: false, keyboard: false, zIndexOffset: 500 }).addTo(map);
    const footprint = L.polygon([], { className: "footprint", interactive: false }).addTo(map);
    const lead = L.polyline([], { className: "track-line", interactive: false }).addTo(map);
    return { body, label, marker, footprint, lead };
  }

  /** `trackEnds` joins each aircraft to its stored track, which is a little behind it. */
  return function show(all: Aircraft[], trackEnds: Map<string, L.LatLngLiteral>) {
    for (const [id, { marker, footprint, lead }] of shapes) {
      if (positionOf(all.find(({ flightId }) => flightId === id))) continue;
      for (const shape of [marker, footprint, lead]) shape.remove();
      shapes.delete(id);
    }
    for (const aircraft of all) {
      const at = positionOf(aircraft);
      if (!at) continue;
      const { flightId, name, stale, main, pose } = aircraft;
      const own = shapes.get(flightId) ?? makeShapes(at);
      const end = trackEnds.get(flightId);
      shapes.set(flightId, own);
      own.marker.setLatLng(at);
      own.footprint.setLatLngs(stale ? [] : (aircraft.footprint ?? []));
      own.lead.setLatLngs(end ? [end, at] : []);
      own.label.textContent = stale ? `${name}, last known` : name;
      own.body.style.setProperty("--heading", `${pose?.heading_deg ?? 0}deg`);
      Object.assign(own.body.dataset, { stale, main, headed: pose?.heading_deg !== null });
    }
  };
}
