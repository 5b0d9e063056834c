import L from "leaflet";
import type { FlightMap, MapPoint } from "../api/types";

export interface MappedFlight extends FlightMap {
  id: string;
}

export const latLngOf = ({ lat, lon }: { lat: number; lon: number }) => L.latLng(lat, lon);

/** Tracks, and a dot for each stretch of frames. There may be thousands, so the dots go on a canvas. */
export function resultsLayer(map: L.Map, onFrame: (frameId: string) => void) {
  map.createPane("results").style.zIndex = "450";
  const renderer = L.canvas({ pane: "results", tolerance: 6 });
  const layer = L.layerGroup().addTo(map);

  return function show(flights: MappedFlight[], positivesOnly: boolean) {
    const style = getComputedStyle(map.getContainer());
    const [hit, miss] = [style.getPropertyValue("--positive"), style.getPropertyValue("--negative")];
    const dot = (point: MapPoint, options: L.CircleMarkerOptions) =>
      L.circleMarker(latLngOf(point.location ?? point), { renderer, ...options })
        .on("click", () => onFrame(point.frame_id))
        .addTo(layer);

    layer.clearLayers();
    for (const { track, positives } of flights) {
      L.polyline(track.map(latLngOf), { className: "track-line", interactive: false }).addTo(layer);
      for (const point of positivesOnly ? [] : track.filter(({ present }) => !present)) {
        dot(point, { radius: 2.5, stroke: false, fillColor: miss, fillOpacity: 1 });
      }
      for (const point of positives) {
        if (point.location?.kind === "located")
          dot(point, { radius: 3, stroke: false, fillColor: hit, fillOpacity: 0.85 });
        else dot(point, { radius: 4, color: hit, weight: 1.5, fillOpacity: 0 });
      }
    }
  };
}
