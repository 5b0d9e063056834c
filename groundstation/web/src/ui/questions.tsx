/** The two small dialogs: ask for a name, and ask before destroying something. */

import { useSignal } from "@preact/signals";
import { MAX_NAME_LENGTH } from "../api/types";
import { Button } from "./Button";
import { closeDialog, Dialog } from "./Dialog";

interface NameProps {
  title: string;
  action: string;
  initial: string;
  taken?: string[];
  onName(name: string): void;
}

export function NameDialog({ title, action, initial, taken = [], onName }: NameProps) {
  const text = useSignal(initial);
  const name = text.value.replace(/\s+/g, " ").trim();
  const clash = taken.includes(name);
  function submit(event: Event) {
    event.preventDefault();
    closeDialog();
    onName(name);
  }
  return (
    <Dialog title={title}>
      <form onSubmit={submit}>
        <label>
          Name
          <input
            autofocus
            maxLength={MAX_NAME_LENGTH}
            value={text}
            onFocus={(event) => event.currentTarget.select()}
            onInput={(event) => {
              text.value = event.currentTarget.value;
            }}
          />
        </label>
        {clash && <p class="bad">Another target has that name.</p>}
        <footer>
          <Button onClick={closeDialog}>Cancel</Button>
          <Button type="submit" class="primary" disabled={!name || clash}>
            {action}
          </Button>
        </footer>
      </form>
    </Dialog>
  );
}

export function DeleteDialog({ name, warning, onDelete }: { name: string; warning: string; onDelete(): void }) {
  function submit(event: Event) {
    event.preventDefault();
    closeDialog();
    onDelete();
  }
  return (
    <Dialog title={`Delete “${name}”?`}>
      <form onSubmit={submit}>
        <p>{warning}</p>
        <footer>
          <Button onClick={closeDialog}>Cancel</Button>
          {/* The second half of a double click must not answer a further question in the same place. */}
          <Button type="submit" class="red" onClick={(event) => event.detail > 1 && event.preventDefault()}>
            Delete
          </Button>
        </footer>
      </form>
    </Dialog>
  );
}
