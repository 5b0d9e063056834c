import { useEffect } from "preact/hooks";
import type { Contact } from "../api/types";
import { complain } from "../state/notices";
import { remembered } from "../state/remembered";

const MAX_LENGTH = 2000;
const PAUSE_MS = 600;

/** By contact. Each is kept until the station has stored it. */
const drafts = remembered<Record<string, string>>("notes", {}, "sessionStorage");

interface Props {
  contact: Contact;
  save(note: string): Promise<void>;
}

/** Saves itself when typing pauses, and when the operator moves on. */
export function Note({ contact: { id, note }, save }: Props) {
  const draft = drafts.value[id];
  async function flush() {
    const text = drafts.peek()[id];
    if (text === undefined) return;
    await save(text).then(() => {
      const { [id]: newest, ...others } = drafts.peek();
      if (newest === text) drafts.value = others;
    }, complain("The note was not stored"));
  }
  useEffect(() => {
    const timer = setTimeout(flush, PAUSE_MS);
    return () => clearTimeout(timer);
  }, [draft]);
  useEffect(() => () => void flush(), []);

  return (
    <label class="note">
      <span class="row spread">
        Note <small>{draft !== undefined ? "Not saved yet" : note && "Saved"}</small>
      </span>
      <textarea
        rows={2}
        maxLength={MAX_LENGTH}
        placeholder="For the ground team"
        value={draft ?? note}
        onBlur={flush}
        onInput={({ currentTarget }) => {
          drafts.value = { ...drafts.value, [id]: currentTarget.value };
        }}
      />
    </label>
  );
}
