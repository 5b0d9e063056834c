import L from "leaflet";
import { getBlob } from "../api/http";
import type { Tiles } from "../api/types";
import { element } from "./elements";

export const MAX_MAP_ZOOM = 21;

/** The station's own tiles need the token, which an `<img>` cannot send. */
class StationTiles extends L.TileLayer {
  protected override createTile(coords: L.Coords, done: L.DoneCallback) {
    const tile = document.createElement("img");
    tile.alt = "";
    getBlob(this.getTileUrl(coords), "low")
      .then((blob) => {
        const source = URL.createObjectURL(blob);
        tile.src = source;
        return tile.decode().finally(() => URL.revokeObjectURL(source));
      })
      .then(
        () => done(undefined, tile),
        (error) => done(error, tile),
      );
    return tile;
  }
}

export function tileLayer({ url, local, min_zoom, max_zoom, bounds, attribution }: Tiles) {
  const options: L.TileLayerOptions = {
    minZoom: min_zoom,
    maxNativeZoom: max_zoom,
    maxZoom: MAX_MAP_ZOOM,
    bounds: bounds ? L.latLngBounds([bounds[1], bounds[0]], [bounds[3], bounds[2]]) : undefined,
    attribution: element("", attribution).innerHTML,
    referrerPolicy: "origin", // public tile servers ask for one
  };
  return local ? new StationTiles(url, options) : L.tileLayer(url, options);
}
