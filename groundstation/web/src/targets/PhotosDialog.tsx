import { useSignal } from "@preact/signals";
import { ImagePlus, Trash2 } from "lucide-preact";
import { get, path, upload } from "../api/http";
import type { Frame } from "../api/types";
import { complain } from "../state/notices";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { askToDelete } from "../ui/deleting";
import { FileButton } from "../ui/FileButton";
import { useLoaded } from "../ui/hooks";
import { StationImage } from "../ui/StationImage";
import { dayAndMinute } from "../ui/words";
import { loadShot } from "../viewer/shot";
import { TeachBar } from "../viewer/TeachBar";
import { Viewer } from "../viewer/Viewer";
import { TargetPicker } from "./TargetPicker";

// Some systems know HEIC only by its suffix.
const KINDS = "image/jpeg,image/png,image/webp,image/avif,image/tiff,image/bmp,image/heic,image/heif,.heic,.heif";
const WARNING =
  "The photo is deleted from the station for good. " +
  "An aircraft that learned from it keeps what it learned and its own copy, as may a saved target.";

const nameOf = (photo: Frame) => `Photo added ${dayAndMinute(photo.captured_at)}`;

export function PhotosDialog({ vehicleId }: { vehicleId: string }) {
  const changes = useSignal(0);
  const { data: stored } = useLoaded(() => get<{ photos: Frame[] }>(path`/photos`), [changes.value]);
  const open = useSignal<Frame | null>(null);
  const uploading = useSignal(0);
  const photo = open.value;
  const { data: shot } = useLoaded(async () => photo && loadShot(photo), [photo]);

  async function add(files: File[]) {
    uploading.value += files.length;
    let first: Frame | undefined;
    for (const file of files) {
      const added = await upload<Frame>(path`/photos`, file).catch(complain(file.name));
      uploading.value--;
      if (!added) continue;
      changes.value++;
      if (!first) open.value = first = added;
    }
  }

  function deleteOpen() {
    if (!photo) return;
    askToDelete(path`/photos/${photo.frame_id}`, nameOf(photo), WARNING, () => {
      open.value = null;
      changes.value++;
    });
  }

  return (
    <Dialog title="Teach from photos" class="wide" tools={<TargetPicker vehicleId={vehicleId} />}>
      {shot.value ? (
        <>
          <Viewer key={shot.value.frame.frame_id} vehicleId={vehicleId} shot={shot} />
          <TeachBar vehicleId={vehicleId} shot={shot}>
            <Button icon={Trash2} hint="Delete this photo from the station" onClick={deleteOpen}>
              Delete photo
            </Button>
          </TeachBar>
        </>
      ) : (
        <div class="empty grow">
          <ImagePlus size={40} />
          <p>Add photos of the target, then click it or drag a box around it in each.</p>
          <p>Photos taken from above, like the aircraft's view, teach best.</p>
        </div>
      )}
      <div class="photo-strip">
        <FileButton icon={ImagePlus} accept={KINDS} onFiles={add}>
          Add photos
        </FileButton>
        {stored.value?.photos.map((each) => (
          <button
            key={each.frame_id}
            type="button"
            aria-current={each.frame_id === photo?.frame_id}
            onClick={() => {
              open.value = each;
            }}
          >
            <StationImage url={path`/frames/${each.frame_id}/image?width=160`} alt={nameOf(each)} />
          </button>
        ))}
        {uploading.value > 0 && <span class="muted">Uploading…</span>}
      </div>
    </Dialog>
  );
}
