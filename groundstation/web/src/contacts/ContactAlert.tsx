import { X } from "lucide-preact";
import { alertIds } from "../state/alerts";
import { contacts } from "../state/station";
import { IconButton } from "../ui/Button";
import { contactName } from "../ui/words";
import { ContactPicture, Place } from "./ContactRow";
import { openContact } from "./selection";

/** Stays until it is opened or closed, since the operator may have been looking elsewhere. */
export function ContactAlert() {
  const contact = contacts.value.find(({ id }) => id === alertIds.value[0]);
  if (!contact) return null;
  const others = alertIds.value.length - 1;
  function review() {
    openContact(contact?.id ?? null);
  }
  function close() {
    alertIds.value = [];
  }
  return (
    <div key={contact.id} class="contact-alert" role="alert" data-id={contact.id}>
      <button type="button" onClick={review}>
        <ContactPicture contact={contact} />
        <span class="grow">
          <b>New contact{others > 0 && `, and ${others} more`}</b>
          <span class="row">
            <bdi class="name">{contactName(contact)}</bdi>
            <Place location={contact.location} />
          </span>
        </span>
      </button>
      <IconButton icon={X} class="quiet" label="Close the alert" onClick={close} />
    </div>
  );
}
