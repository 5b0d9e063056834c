import { ChevronRight, Eye, MapPin, MapPinOff } from "lucide-preact";
import { useMemo } from "preact/hooks";
import { path, withQuery } from "../api/http";
import type { Contact, Location } from "../api/types";
import { unreadIds } from "../state/alerts";
import { StationImage } from "../ui/StationImage";
import { contactName, count, percent, placeLabel, when } from "../ui/words";
import { openContact } from "./selection";

/** Each sighting draws the list again, and changes one row. */
export const ContactRow = ({ contact }: { contact: Contact }) => useMemo(() => row(contact), [contact]);

function row(contact: Contact) {
  return (
    <li class="contact" data-id={contact.id}>
      <button type="button" onClick={() => openContact(contact.id)}>
        <ContactPicture contact={contact} />
        <span class="grow">
          <span class="row">
            <bdi class="name">{contactName(contact)}</bdi>
            <VerdictBadge contact={contact} />
          </span>
          <Place location={contact.location} />
          <small class="clipped">
            {when(contact.last_seen_at)} · {count(contact.sightings, "sighting")} · {percent(contact.score)}
            {contact.note && ` · ${contact.note}`}
          </small>
        </span>
        <ChevronRight aria-hidden="true" />
      </button>
    </li>
  );
}

export function ContactPicture({ contact }: { contact: Contact }) {
  // The station ignores `of`. It changes with the best picture, so that the picture is fetched again.
  const url = withQuery(path`/contacts/${contact.id}/picture`, { of: contact.frame_id });
  return <StationImage url={url} alt={`Best picture of ${contact.target}`} />;
}

export function VerdictBadge({ contact: { id, verdict } }: { contact: Contact }) {
  const state = verdict === "open" && unreadIds.value.includes(id) ? "new" : verdict;
  const label = { new: "New", open: "To review", confirmed: "Confirmed", dismissed: "Dismissed" }[state];
  return <span class={`badge ${state}`}>{label}</span>;
}

export function Place({ location }: { location: Location | null }) {
  const Icon = location ? { located: MapPin, seen_from: Eye }[location.kind] : MapPinOff;
  return (
    <span class="place" data-kind={location?.kind ?? "none"}>
      <Icon aria-hidden="true" />
      {placeLabel(location)}
    </span>
  );
}
