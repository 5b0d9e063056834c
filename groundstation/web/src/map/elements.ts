/** Leaflet treats a string as HTML, so text reaches it only inside an element. */
export function element(className: string, text = "") {
  return Object.assign(document.createElement("span"), { className, textContent: text });
}
