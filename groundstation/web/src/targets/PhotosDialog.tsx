import { useSignal } from "@preact/signals";
import { ImagePlus } from "lucide-preact";
import { path, upload } from "../api/http";
import type { Frame } from "../api/types";
import { complain } from "../state/notices";
import { Dialog } from "../ui/Dialog";
import { FileButton } from "../ui/FileButton";
import { useLoaded } from "../ui/hooks";
import { StationImage } from "../ui/StationImage";
import { loadShot } from "../viewer/shot";
import { TeachBar } from "../viewer/TeachBar";
import { Viewer } from "../viewer/Viewer";
import { TargetPicker } from "./TargetPicker";

export function PhotosDialog({ vehicleId }: { vehicleId: string }) {
  const photos = useSignal<Frame[]>([]);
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
      photos.value = [...photos.value, added];
      if (!first) open.value = first = added;
    }
  }

  return (
    <Dialog title="Teach from photos" class="wide" tools={<TargetPicker vehicleId={vehicleId} />}>
      {shot.value ? (
        <>
          <Viewer key={shot.value.frame.frame_id} vehicleId={vehicleId} shot={shot} />
          <TeachBar vehicleId={vehicleId} shot={shot} />
        </>
      ) : (
        <div class="empty grow">
          <ImagePlus size={40} />
          <p>Add photos of the target, then click it or drag a box around it in each.</p>
          <p>Photos taken from above, like the aircraft's view, teach best.</p>
        </div>
      )}
      <div class="photo-strip">
        <FileButton icon={ImagePlus} accept="image/jpeg,image/png,image/webp,image/tiff,image/bmp" onFiles={add}>
          Add photos
        </FileButton>
        {photos.value.map((each, index) => (
          <button
            key={index}
            type="button"
            aria-current={each === photo}
            onClick={() => {
              open.value = each;
            }}
          >
            <StationImage url={path`/frames/${each.frame_id}/image?width=160`} alt={`Photo ${index + 1}`} />
          </button>
        ))}
        {uploading.value > 0 && <span class="muted">Uploading…</span>}
      </div>
    </Dialog>
  );
}
