import L from "leaflet";
import type { Contact, Location } from "../api/types";
import { openContact } from "../contacts/selection";
import { contactName, placeLabel } from "../ui/words";
import { element, markerOf } from "./elements";
import { latLngOf } from "./results";

const LABEL_PX = { width: 130, height: 18 };

/** A located find is a solid pin in its error circle. "Seen from here" is a hollow diamond with no circle. */
export function contactsLayer(map: L.Map) {
  const drawn = new Map<string, { look: string; place?: string; marker: L.Marker; circle: L.Circle | null }>();

  function draw(contact: Contact, location: Location, open: boolean) {
    const classes = `${location.kind} ${contact.verdict} ${open ? "chosen" : ""}`;
    const pin = element(`pin ${classes}`);
    const name = contactName(contact);
    const label = location.kind === "located" ? name : `Seen from here: ${name}`;
    pin.append(element("head"), element("map-label", label));
    const title = `${name}: ${placeLabel(location)}`;
    const marker = markerOf(latLngOf(location), pin, 32, { title, zIndexOffset: open ? 1000 : 0 });
    marker.on("click", () => openContact(contact.id)).addTo(map);
    const area = { radius: location.radius_m ?? 0, className: `error-circle ${classes}`, interactive: false };
    return { marker, circle: location.kind === "located" ? L.circle(latLngOf(location), area).addTo(map) : null };
  }

  /** Labels that would overlap give way to the open contact's, and then to older ones. */
  function declutter() {
    const taken: L.Point[] = [];
    const open = ({ marker }: { marker: L.Marker }) => Number(marker.options.zIndexOffset);
    for (const { marker } of [...drawn.values()].sort((a, b) => open(b) - open(a))) {
      const at = map.project(marker.getLatLng());
      const free = !taken.some(
        ({ x, y }) => Math.abs(x - at.x) < LABEL_PX.width && Math.abs(y - at.y) < LABEL_PX.height,
      );
      marker.getElement()?.classList.toggle("crowded", !free);
      if (free) taken.push(at);
    }
  }
  map.on("zoomend", declutter);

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
      const place = `${location.lat} ${location.lon} ${location.radius_m}`;
      if (drawn.get(id)?.place === place) continue;
      // A pin that has only moved is kept, or a revision could swallow the click on it.
      const shapes = drawn.get(id) ?? { look: lookOf(contact), ...draw(contact, location, id === openId) };
      drawn.set(id, { ...shapes, place });
      shapes.marker.setLatLng(latLngOf(location));
      shapes.circle?.setLatLng(latLngOf(location)).setRadius(location.radius_m ?? 0);
    }
    declutter();
  };
}
