import { Check, CircleAlert, Hourglass, Send, Undo2 } from "lucide-preact";
import type { Entry } from "../state/orders";
import { isSetAside, stageLabel } from "./words";

const ICONS = { sending: Hourglass, sent: Send, done: Check, refused: CircleAlert, undone: Undo2 };

export function StageBadge({ entry }: { entry: Entry }) {
  const setAside = isSetAside(entry);
  const Icon = setAside ? CircleAlert : ICONS[entry.stage];
  return (
    <span class="stage-badge" data-stage={setAside ? "aside" : entry.stage}>
      <Icon aria-hidden="true" />
      {stageLabel(entry)}
    </span>
  );
}
