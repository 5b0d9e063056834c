import L from "leaflet";
import type { Contact, Location } from "../api/types";
import { openContact } from "../contacts/selection";
import { placeLabel } from "../ui/words";
import { element } from "./elements";
import { latLngOf } from "./results";

/** A located find is a solid pin in its error circle. "Seen from here" is a hollow diamond with no circle. */
export function contactsLayer(map: L.Map) {
  const drawn = new Map<string, { look: string; marker: L.Marker; circle: L.Circle | null }>();

  function draw(contact: Contact, location: Location, open: boolean) {
    const classes = `${location.kind} ${contact.verdict} ${open ? "chosen" : ""}`;
    const pin = element(`pin ${classes}`);
    const label = location.kind === "located" ? contact.target : `${contact.target}, seen from here`;
    pin.append(element("head"), element("map-label", label));
    const icon = L.divIcon({ className: "", iconSize: [32, 32], html: pin });
    const title = `${contact.target}: ${placeLabel(location)}`;
    const marker = L.marker(latLngOf(location), { icon, title, zIndexOffset: open ? 1000 : 0 });
    marker.on("click", () => openContact(contact.id)).addTo(map);
    const area = { radius: location.radius_m ?? 0, className: `error-circle ${classes}`, interactive: false };
    return { marker, circle: location.kind === "located" ? L.circle(latLngOf(location), area).addTo(map) : null };
  }

  return function show(contacts: Contact[], openId: string | null) {
    const lookOf = ({ id, location, verdict, target }: Contact) =>
      [location?.kind, verdict, id === openId, target].join();
    const looks = new Map(contacts.map((contact) => [contact.id, lookOf(contact)]));
    for (const [id, { look, marker, circle }] of drawn) {
      if (looks.get(id) === look) continue;
      marker.remove();
      circle?.remove();
      drawn.delete(id);
    }
    for (const contact of contacts) {
      const { id, location } = contact;
      if (!location) continue;
      // A pin that has only moved is kept, or a revision could swallow the click on it.
      const shapes = drawn.get(id) ?? { look: lookOf(contact), ...draw(contact, location, id === openId) };
      drawn.set(id, shapes);
      shapes.marker.setLatLng(latLngOf(location));
      shapes.circle?.setLatLng(latLngOf(location)).setRadius(location.radius_m ?? 0);
    }
  };
}
