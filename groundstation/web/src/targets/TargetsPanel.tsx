import { FolderOpen, ImagePlus, Plus } from "lucide-preact";
import { MAX_TARGETS } from "../api/types";
import { chooseTarget, chosenTarget, freeName, targetsOf } from "../state/teaching";
import { Button } from "../ui/Button";
import { openDialog } from "../ui/Dialog";
import { NameDialog } from "../ui/questions";
import { LibraryDialog } from "./LibraryDialog";
import { PhotosDialog } from "./PhotosDialog";
import { Sensitivity } from "./Sensitivity";
import { useTargetKeys } from "./TargetPicker";
import { DraftRow, TargetRow } from "./TargetRow";

export function TargetsPanel({ vehicleId }: { vehicleId: string }) {
  useTargetKeys(vehicleId);
  const [targets, chosen] = [targetsOf(vehicleId), chosenTarget(vehicleId)];
  const full = targets.length >= MAX_TARGETS;
  const add = () =>
    openDialog(
      <NameDialog
        title="New target"
        action="Add"
        initial={freeName(vehicleId)}
        taken={targets.map(({ name }) => name)}
        onName={(name) => chooseTarget(vehicleId, { id: null, name })}
      />,
    );

  return (
    <section class="panel targets" aria-label="Targets">
      <header>
        <h2>Targets</h2>
        <Button icon={Plus} class="quiet" disabled={full} hint={`Up to ${MAX_TARGETS} at once`} onClick={add}>
          New
        </Button>
        <Button
          icon={ImagePlus}
          class="quiet"
          hint="Teach from photos"
          onClick={() => openDialog(<PhotosDialog vehicleId={vehicleId} />)}
        >
          Photos
        </Button>
        <Button
          icon={FolderOpen}
          class="quiet"
          hint="Saved targets"
          onClick={() => openDialog(<LibraryDialog vehicleId={vehicleId} />)}
        >
          Library
        </Button>
      </header>
      <ul class="scroll">
        {chosen.id === null && <DraftRow vehicleId={vehicleId} name={chosen.name} />}
        {targets.map((target, index) => (
          <TargetRow key={target.id} {...{ vehicleId, target, number: index + 1, chosen: target.id === chosen.id }} />
        ))}
      </ul>
      <Sensitivity key={vehicleId} vehicleId={vehicleId} />
    </section>
  );
}
