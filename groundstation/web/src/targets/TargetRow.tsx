import { Ellipsis, History, Pencil, Save, Send, Trash2 } from "lucide-preact";
import { useEffect, useRef } from "preact/hooks";
import { READY, type TargetStatus } from "../api/types";
import { HistoryDialog } from "../review/HistoryDialog";
import { order } from "../state/orders";
import { inTouch, vehicleById, vehicles } from "../state/station";
import { chooseTarget, targetsOf } from "../state/teaching";
import { IconButton } from "../ui/Button";
import { openDialog } from "../ui/Dialog";
import { Menu } from "../ui/Menu";
import { DeleteDialog, NameDialog } from "../ui/questions";
import { count, TRACK_LABELS } from "../ui/words";
import { colourOf } from "./colours";

interface Props {
  vehicleId: string;
  target: TargetStatus;
  number: number;
  chosen: boolean;
}

export function TargetRow({ vehicleId, target, number, chosen }: Props) {
  const row = useRef<HTMLLIElement>(null);
  useEffect(() => {
    const list = row.current?.parentElement;
    if (chosen && row.current)
      list?.scrollTo({ top: row.current.offsetTop - (list.clientHeight - row.current.clientHeight) / 2 });
  }, [chosen]);
  const tracking = inTouch(vehicleId) ? target.tracking : null;
  const ready = target.readiness >= READY;
  const learned = `${count(target.clicks, "click")}, ${count(target.training_events, "example")} learned`;
  return (
    <li class="target" ref={row} aria-current={chosen}>
      <button type="button" class="choose" title={learned} onClick={() => chooseTarget(vehicleId, target)}>
        <span class="swatch" style={{ background: colourOf(target.id, vehicleById(vehicleId)?.status?.targets ?? []) }}>
          {number}
        </span>
        <bdi class="name">{target.name}</bdi>
        {tracking && (
          <span class="tracking" data-state={tracking}>
            {TRACK_LABELS[tracking]}
          </span>
        )}
        <span class="readiness" data-ready={ready}>
          <progress max={READY} value={target.readiness} />
          {ready ? "Ready" : tracking === "following" ? "Learning" : "Click again"}
        </span>
      </button>
      <Menu icon={Ellipsis} label={`Actions for ${target.name}`} items={actionsFor(vehicleId, target, chosen)} />
    </li>
  );
}

function actionsFor(vehicleId: string, { id: target_id, name }: TargetStatus, chosen: boolean) {
  const rename = (next: string) => order(vehicleId, { type: "rename", target_id, name: next });
  function remove() {
    order(vehicleId, { type: "delete", target_id });
    if (chosen) chooseTarget(vehicleId, null);
  }
  const warning =
    "The aircraft forgets this target, and undo cannot bring it back. Its contacts and saved copies stay.";
  return [
    {
      label: "Rename",
      icon: Pencil,
      run: () => openDialog(renaming(vehicleId, name, rename)),
    },
    {
      label: "History of the model",
      icon: History,
      run: () => openDialog(<HistoryDialog vehicleId={vehicleId} targetId={target_id} />),
    },
    { label: "Save to the library", icon: Save, run: () => order(vehicleId, { type: "save", target_id }) },
    ...vehicles.value
      .filter(({ id }) => id !== vehicleId)
      .map((other) => ({
        label: `Send to ${other.name}${other.online ? "" : " (offline)"}`,
        icon: Send,
        run: () => order(vehicleId, { type: "save", target_id, send_to: other.id }),
      })),
    {
      label: "Delete",
      icon: Trash2,
      run: () => openDialog(<DeleteDialog name={name} warning={warning} onDelete={remove} />),
    },
  ];
}

function renaming(vehicleId: string, name: string, onName: (name: string) => void) {
  const taken = targetsOf(vehicleId).flatMap((other) => (other.name === name ? [] : [other.name]));
  return <NameDialog title="Rename target" action="Rename" initial={name} taken={taken} onName={onName} />;
}

/** A target that is only a name so far. */
export function DraftRow({ vehicleId, name }: { vehicleId: string; name: string }) {
  const rename = () =>
    openDialog(renaming(vehicleId, name, (next) => chooseTarget(vehicleId, { id: null, name: next })));
  return (
    <li class="target draft" aria-current={true}>
      <div class="choose">
        <span class="swatch" />
        <bdi class="name">{name}</bdi>
        <span class="muted">Click it in the video to start</span>
      </div>
      <IconButton icon={Pencil} class="quiet" label="Rename" onClick={rename} />
    </li>
  );
}
