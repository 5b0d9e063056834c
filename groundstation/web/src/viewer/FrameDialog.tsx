import { useComputed } from "@preact/signals";
import { get, path } from "../api/http";
import type { Box, Frame } from "../api/types";
import { TargetPicker } from "../targets/TargetPicker";
import { Dialog } from "../ui/Dialog";
import { useLoaded } from "../ui/hooks";
import { dateAndTime } from "../ui/words";
import { loadShot } from "./shot";
import { TeachBar } from "./TeachBar";
import { Viewer } from "./Viewer";

/** A stored frame, to look at closely or to tag. */
export function FrameDialog({ frameId, highlight }: { frameId: string; highlight?: Box }) {
  const { data, error } = useLoaded(() => get<Frame>(path`/frames/${frameId}`).then(loadShot), [frameId]);
  const vehicleId = useComputed(() => data.value?.frame.vehicle_id).value;
  const title = data.value ? `Recorded ${dateAndTime(data.value.frame.captured_at)}` : "Recorded frame";
  return (
    <Dialog title={title} class="wide" tools={vehicleId && <TargetPicker vehicleId={vehicleId} />}>
      {vehicleId ? (
        <>
          <Viewer vehicleId={vehicleId} shot={data} highlight={highlight} />
          <TeachBar vehicleId={vehicleId} shot={data} />
        </>
      ) : (
        <p class="empty">{error.value ?? "Loading…"}</p>
      )}
    </Dialog>
  );
}
