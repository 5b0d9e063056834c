import { useSignal } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";
import type { Contact } from "../api/types";
import { contacts } from "../state/station";
import { Button } from "../ui/Button";
import { ContactDetail } from "./ContactDetail";
import { ContactRow } from "./ContactRow";
import { ExportMenu } from "./ExportMenu";
import { contactsInScope, openContactId, passes, verdictFilter } from "./selection";

const PAGE = 30;
const FILTERS = [
  [null, "Active"],
  ["confirmed", "Confirmed"],
  ["dismissed", "Dismissed"],
] as const;

interface Props {
  flightId: string | null;
  /** A past flight's contacts. Without it, the panel offers those of every flight. */
  recorded?: Contact[];
}

export function ContactsPanel({ flightId, recorded }: Props) {
  const rows = useSignal(PAGE);
  const oneFlight = useSignal(false);
  const scope = recorded || oneFlight.value ? flightId : null;

  const live = contacts.value.filter(({ flight_id }) => scope === null || flight_id === scope);
  const liveIds = new Set(live.map(({ id }) => id));
  const inScope = [...live, ...(recorded ?? []).filter(({ id }) => !liveIds.has(id))];
  const open = [...inScope, ...contacts.value].find(({ id }) => id === openContactId.value);
  useLayoutEffect(() => {
    contactsInScope.value = open && !inScope.includes(open) ? [open, ...inScope] : inScope;
  });
  if (open) return <ContactDetail key={open.id} contact={open} />;

  const listed = inScope.filter(passes);
  return (
    <section class="panel contacts" aria-label="Contacts">
      <header>
        <h2>
          Contacts <span class="muted">{listed.length || ""}</span>
        </h2>
        {!recorded && (
          <Button
            class="quiet"
            hint="Hide the contacts of earlier flights and other aircraft"
            pressed={oneFlight.value}
            onClick={() => {
              oneFlight.value = !oneFlight.value;
            }}
          >
            This flight only
          </Button>
        )}
        <ExportMenu flightId={scope} />
      </header>
      <div class="tabs">
        {FILTERS.map(([verdict, label]) => (
          <Button
            key={label}
            pressed={verdictFilter.value === verdict}
            onClick={() => {
              verdictFilter.value = verdict;
            }}
          >
            {label}
          </Button>
        ))}
      </div>
      <ul class="scroll">
        {listed.slice(0, rows.value).map((contact) => (
          <ContactRow key={contact.id} contact={contact} />
        ))}
        {listed.length === 0 && (
          <li class="empty">
            {verdictFilter.value ? `None ${verdictFilter.value}.` : "What the aircraft finds is listed here."}
          </li>
        )}
        {listed.length > rows.value && (
          <li class="empty">
            <Button
              onClick={() => {
                rows.value += PAGE;
              }}
            >
              Show more
            </Button>
          </li>
        )}
      </ul>
    </section>
  );
}
