import { ArrowLeft, Check, Maximize2, X } from "lucide-preact";
import { path, send } from "../api/http";
import type { Contact, Verdict } from "../api/types";
import { complain } from "../state/notices";
import { entriesOf } from "../state/orders";
import { noteContact, vehicleById } from "../state/station";
import { Button, IconButton } from "../ui/Button";
import { openDialog } from "../ui/Dialog";
import { StageBadge } from "../ui/StageBadge";
import { contactName, count, percent, when } from "../ui/words";
import { FrameDialog } from "../viewer/FrameDialog";
import { ContactPicture, Place, VerdictBadge } from "./ContactRow";
import { Coordinates } from "./Coordinates";
import { Note } from "./Note";
import { openContact } from "./selection";

export function ContactDetail({ contact }: { contact: Contact }) {
  const change = (fields: Partial<Contact>) =>
    send<Contact>("PATCH", path`/contacts/${contact.id}`, fields).then(noteContact);
  const verdictButton = (verdict: Verdict) => ({
    pressed: contact.verdict === verdict,
    hint: "This teaches the aircraft. Press it again to take it back",
    onClick: () => change({ verdict: contact.verdict === verdict ? "open" : verdict }).catch(complain("Not stored")),
  });
  const taught = entriesOf(contact.vehicle_id).findLast((it) => it.type === "tag" && it.contact_id === contact.id);

  return (
    <section class="panel contacts contact-detail" aria-label="Contact">
      <header>
        <IconButton icon={ArrowLeft} class="quiet" label="Back to the contacts" onClick={() => openContact(null)} />
        <h2>
          <bdi>{contactName(contact)}</bdi>
        </h2>
        <VerdictBadge contact={contact} />
      </header>
      <div class="scroll">
        <div class="summary">
          <button
            type="button"
            class="enlarge"
            title="See the whole frame"
            onClick={() => openDialog(<FrameDialog frameId={contact.frame_id} highlight={contact.box} />)}
          >
            <ContactPicture contact={contact} />
            <Maximize2 aria-hidden="true" />
          </button>
          <div class="grow">
            <Place location={contact.location} />
            <small>
              {count(contact.sightings, "sighting")} by <bdi>{vehicleById(contact.vehicle_id)?.name}</bdi>, best{" "}
              {percent(contact.score)}
            </small>
            <small>
              First {when(contact.first_seen_at)}, last {when(contact.last_seen_at)}
            </small>
            <div class="row verdicts">
              <Button icon={Check} class="confirm" {...verdictButton("confirmed")}>
                Confirm
              </Button>
              <Button icon={X} class="dismiss" {...verdictButton("dismissed")}>
                Dismiss
              </Button>
            </div>
            {taught && contact.verdict !== "open" && (
              <small>
                <StageBadge entry={taught} /> {taught.error}
              </small>
            )}
          </div>
        </div>
        <Coordinates contact={contact} />
        <Note contact={contact} save={(note) => change({ note })} />
      </div>
    </section>
  );
}
