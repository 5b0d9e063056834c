import L from "leaflet";
import { element, markerOf } from "./elements";

const SPACING_PX = 75;
/** Room for the longitudes and for the scale. */
const CLEAR_PX = { top: 16, bottom: 48 };

/** The least of 1, 2 or 5 times a power of ten that is at least `rough`. */
function roundStep(rough: number) {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
}

function* multiples(step: number, low: number, high: number): Generator<[number, string]> {
  const decimals = Math.max(0, -Math.floor(Math.log10(step)));
  for (let index = Math.ceil(low / step); index * step <= high; index++) {
    yield [index * step, `${(index * step).toFixed(decimals)}°`];
  }
}

/** Lines of latitude and longitude. They lie under the tiles, so they show wherever there are none. */
export function addGrid(map: L.Map) {
  const pane = "grid";
  map.createPane(pane).style.zIndex = "150";
  const renderer = L.svg({ pane, padding: 1 });
  const layer = L.layerGroup().addTo(map);
  const label = (at: L.LatLngTuple, text: string, side: string) =>
    markerOf(at, element(`grid-label ${side}`, text), 0, { pane, interactive: false, keyboard: false }).addTo(layer);

  function draw() {
    layer.clearLayers();
    const [view, size] = [map.getBounds(), map.getSize()];
    if (size.x === 0 || size.y === 0) return;
    const wide = view.pad(1);
    const lines: L.LatLngTuple[][] = [];
    const latStep = roundStep(((view.getNorth() - view.getSouth()) * SPACING_PX) / size.y);
    for (const [lat, text] of multiples(latStep, wide.getSouth(), wide.getNorth())) {
      lines.push([
        [lat, wide.getWest()],
        [lat, wide.getEast()],
      ]);
      const { y } = map.latLngToContainerPoint([lat, 0]);
      if (y > CLEAR_PX.top && y < size.y - CLEAR_PX.bottom) label([lat, view.getWest()], text, "lat");
    }
    const lonStep = roundStep(((view.getEast() - view.getWest()) * SPACING_PX) / size.x);
    for (const [lon, text] of multiples(lonStep, wide.getWest(), wide.getEast())) {
      lines.push([
        [wide.getSouth(), lon],
        [wide.getNorth(), lon],
      ]);
      if (lon >= view.getWest()) label([view.getNorth(), lon], text, "lon");
    }
    L.polyline(lines, { renderer, className: "grid-line", interactive: false }).addTo(layer);
  }
  map.on("moveend", draw);
  draw();
}
