import { Pause, Play, StepBack, StepForward } from "lucide-preact";
import type { Flight } from "../api/types";
import { contactsInScope } from "../contacts/selection";
import { PositivesButton } from "../map/MapPanel";
import { positivesOnly } from "../state/preferences";
import { TargetPicker } from "../targets/TargetPicker";
import { IconButton } from "../ui/Button";
import { useShortcuts } from "../ui/shortcuts";
import { dateAndTime } from "../ui/words";
import { TeachBar } from "../viewer/TeachBar";
import { Viewer } from "../viewer/Viewer";
import { DeleteFlight } from "./DeleteFlight";
import type { Player } from "./player";
import { Timeline } from "./Timeline";

export function Playback({ flight, player }: { flight: Flight; player: Player }) {
  const [back, forward] = [() => player.step(-1), () => player.step(1)];
  useShortcuts({ " ": player.toggle, ",": back, ".": forward });
  const frame = player.shot.value?.frame;
  // A contact's frame that never came as video has no detections to show, only the contact's own box.
  const contact = frame?.result
    ? undefined
    : contactsInScope.value.find(({ frame_id }) => frame_id === frame?.frame_id);
  const playing = player.playing.value;
  return (
    <section class="panel video" aria-label="Recording" data-state="recorded">
      <header class="video-status">
        <span class="pill" data-state="recorded">
          Recorded
        </span>
        <h2>
          {frame ? dateAndTime(frame.captured_at) : flight.vehicle_name}
          {frame && <small> frame {frame.frame}</small>}
        </h2>
        <div class="row">
          <TargetPicker vehicleId={flight.vehicle_id} />
          <DeleteFlight flight={flight} />
        </div>
      </header>
      <Viewer vehicleId={flight.vehicle_id} shot={player.shot} moving={playing} highlight={contact?.box}>
        {player.empty.value && (
          <p class="viewer-note">This flight has no {positivesOnly.value ? "positives" : "frames"}.</p>
        )}
      </Viewer>
      <TeachBar vehicleId={flight.vehicle_id} shot={player.shot} />
      <div class="transport">
        <div class="row">
          <IconButton icon={StepBack} label="Previous frame" shortcut="," onClick={back} />
          <IconButton
            icon={playing ? Pause : Play}
            class="primary"
            label={playing ? "Pause" : "Play"}
            shortcut="Space"
            onClick={player.toggle}
          />
          <IconButton icon={StepForward} label="Next frame" shortcut="." onClick={forward} />
          <PositivesButton />
        </div>
        <Timeline flight={flight} player={player} />
      </div>
    </section>
  );
}
