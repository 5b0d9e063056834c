import { useSignal } from "@preact/signals";
import { Download, Pencil, Trash2, Upload } from "lucide-preact";
import { download, path, remove, send, upload, withQuery } from "../api/http";
import { MAX_NAME_LENGTH, type SavedTarget } from "../api/types";
import { complain } from "../state/notices";
import { entriesOf, order, underWay } from "../state/orders";
import { library, vehicles } from "../state/station";
import { Button, IconButton } from "../ui/Button";
import { Dialog, openDialog } from "../ui/Dialog";
import { FileButton } from "../ui/FileButton";
import { DeleteDialog, NameDialog } from "../ui/questions";
import { StageBadge } from "../ui/StageBadge";
import { dayAndMinute } from "../ui/words";

const SUFFIX = ".target";

function add(files: File[]) {
  for (const file of files) {
    const name = [...file.name.replace(/(?<=.)\.[^.]*$/, "")].slice(0, MAX_NAME_LENGTH).join("");
    upload(withQuery(path`/targets`, { name }), file).catch(complain(file.name));
  }
}

export function LibraryDialog({ vehicleId }: { vehicleId: string }) {
  const onto = useSignal(vehicleId);
  return (
    <Dialog title="Library" class="medium">
      <div class="row spread">
        <label class="inline">
          Load onto
          <select
            value={onto.value}
            onChange={({ currentTarget }) => {
              onto.value = currentTarget.value;
            }}
          >
            {vehicles.value.map(({ id, name, online }) => (
              <option key={id} value={id}>
                {online ? name : `${name} (offline)`}
              </option>
            ))}
          </select>
        </label>
        <FileButton icon={Upload} onFiles={add}>
          Upload a target file
        </FileButton>
      </div>
      <ul class="library scroll">
        {library.value.map((saved) => (
          <SavedRow key={saved.id} saved={saved} onto={onto.value} />
        ))}
      </ul>
      {library.value.length === 0 && (
        <p class="empty">Nothing is saved yet. Save a target from its menu to use it on another flight.</p>
      )}
    </Dialog>
  );
}

function SavedRow({ saved, onto }: { saved: SavedTarget; onto: string }) {
  const { id, name, learner, backbone } = saved;
  const url = path`/targets/${id}`;
  const load = entriesOf(onto).findLast((entry) => entry.type === "load" && entry.saved_id === id);
  const asked = useSignal(false);
  const rename = (next: string) => send("PATCH", url, { name: next }).catch(complain("Not renamed"));
  const removeSaved = () => remove(url).catch(complain("Not deleted"));
  const warning = "The saved copy is removed for good. An aircraft that has loaded it keeps it.";
  function loadIt() {
    asked.value = true;
    order(onto, { type: "load", saved_id: id });
  }
  return (
    <li>
      <div class="grow">
        <bdi class="name">{name}</bdi>
        <small>
          {dayAndMinute(saved.saved_at)} · {learner ? `${learner} on ${backbone}` : "uploaded"}
        </small>
      </div>
      {load && (asked.value || underWay(load)) && <StageBadge entry={load} />}
      <Button onClick={loadIt}>Load</Button>
      <IconButton
        icon={Download}
        class="quiet"
        label="Download"
        onClick={() => download(`${url}/file`, name + SUFFIX).catch(complain("Not downloaded"))}
      />
      <IconButton
        icon={Pencil}
        class="quiet"
        label="Rename"
        onClick={() =>
          openDialog(<NameDialog title="Rename saved target" action="Rename" initial={name} onName={rename} />)
        }
      />
      <IconButton
        icon={Trash2}
        class="quiet"
        label="Delete"
        onClick={() => openDialog(<DeleteDialog name={name} warning={warning} onDelete={removeSaved} />)}
      />
    </li>
  );
}
