import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { complain } from "../state/notices";

const MAX_LENGTH = 2000;
const PAUSE_MS = 600;

/** Saves itself when typing pauses, and when the operator moves on. */
export function Note({ saved, save }: { saved: string; save(note: string): Promise<void> }) {
  const draft = useSignal<string | null>(null);
  async function flush() {
    const text = draft.peek();
    if (text === null) return;
    await save(text).then(() => {
      if (draft.peek() === text) draft.value = null;
    }, complain("The note was not stored"));
  }
  useEffect(() => {
    const timer = setTimeout(flush, PAUSE_MS);
    return () => clearTimeout(timer);
  }, [draft.value]);
  useEffect(() => () => void flush(), []);

  return (
    <label class="note">
      <span class="row spread">
        Note <small>{draft.value !== null ? "Not saved yet" : saved && "Saved"}</small>
      </span>
      <textarea
        rows={2}
        maxLength={MAX_LENGTH}
        placeholder="For the ground team"
        value={draft.value ?? saved}
        onBlur={flush}
        onInput={({ currentTarget }) => {
          draft.value = currentTarget.value;
        }}
      />
    </label>
  );
}
