import { Copy } from "lucide-preact";
import type { Contact } from "../api/types";
import { complain, notify } from "../state/notices";
import { Button } from "../ui/Button";

const FORMS = [
  ["degrees", "Degrees"],
  ["minutes", "Deg, min"],
  ["mgrs", "MGRS"],
] as const;

export function Coordinates({ contact: { coordinates, location } }: { contact: Contact }) {
  if (!coordinates || !location) return <p class="caution">The aircraft had no position fix when it saw this.</p>;
  const located = location.kind === "located";
  async function copy(text: string) {
    // Pasted into a message, a bare position would pass for the find's own.
    await navigator.clipboard.writeText(located ? text : `${text} (seen from here)`);
    notify(located ? `Copied ${text}` : "Copied the aircraft's position");
  }
  return (
    <div class="coordinates">
      {!located && (
        <p class="caution">
          This is where the aircraft was, not where the find is{location.reason ? `: ${location.reason}` : ""}.
        </p>
      )}
      {FORMS.map(([form, label]) => (
        <Button
          key={form}
          class="quiet"
          hint="Copy"
          onClick={() => copy(coordinates[form]).catch(complain("Not copied"))}
        >
          <small>{label}</small>
          <code>{coordinates[form]}</code>
          <Copy aria-hidden="true" />
        </Button>
      ))}
    </div>
  );
}
