import { Check, CircleAlert, Hourglass, Send, Undo2 } from "lucide-preact";
import type { Entry } from "../state/orders";
import { stageLabel } from "./words";

const ICONS = { sending: Hourglass, sent: Send, done: Check, refused: CircleAlert, undone: Undo2 };

export function StageBadge({ entry }: { entry: Entry }) {
  const Icon = ICONS[entry.stage];
  return (
    <span class="stage-badge" data-stage={entry.stage}>
      <Icon aria-hidden="true" />
      {stageLabel(entry)}
    </span>
  );
}
