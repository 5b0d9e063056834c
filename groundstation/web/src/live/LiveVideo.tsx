import { Pause, Play } from "lucide-preact";
import { vehicleById } from "../state/station";
import { frozen, shot, toggleFreeze, videoState } from "../state/video";
import { Button } from "../ui/Button";
import { useShortcuts } from "../ui/shortcuts";
import { TeachBar } from "../viewer/TeachBar";
import { Viewer } from "../viewer/Viewer";
import { NotLiveBanner, VideoStatus } from "./VideoStatus";

export function LiveVideo({ vehicleId }: { vehicleId: string }) {
  const vehicle = vehicleById(vehicleId);
  useShortcuts({ " ": toggleFreeze, f: toggleFreeze });
  if (!vehicle) return null;
  return (
    <section class="panel video" aria-label="Video" data-state={videoState.value}>
      <VideoStatus vehicle={vehicle} />
      <Viewer key={vehicleId} vehicleId={vehicleId} shot={shot} moving={!frozen.value}>
        <NotLiveBanner online={vehicle.online} />
      </Viewer>
      <TeachBar vehicleId={vehicleId} shot={shot}>
        <Button
          icon={frozen.value ? Play : Pause}
          class="freeze"
          hint="Hold this frame, at full size"
          shortcut="Space"
          pressed={frozen.value}
          disabled={videoState.value === "none"}
          onClick={toggleFreeze}
        >
          {frozen.value ? "Go live" : "Freeze"}
        </Button>
      </TeachBar>
    </section>
  );
}
