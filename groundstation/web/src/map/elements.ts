import L from "leaflet";

/** Leaflet treats a string as HTML, so text reaches it only inside an element. */
export function element(className: string, text = "") {
  return Object.assign(document.createElement("span"), { className, textContent: text });
}

/** A marker that shows `html`, in a square of `sidePx` around the place. */
export function markerOf(at: L.LatLngExpression, html: HTMLElement, sidePx: number, options: L.MarkerOptions) {
  return L.marker(at, { ...options, icon: L.divIcon({ className: "", iconSize: [sidePx, sidePx], html }) });
}
