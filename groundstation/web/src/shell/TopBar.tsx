import { CircleHelp, History, LogOut, Moon, Radio, Sun, Volume2, VolumeX } from "lucide-preact";
import { token } from "../api/token";
import { ContactAlert } from "../contacts/ContactAlert";
import { soundOn, theme } from "../state/preferences";
import { flightLink, LIVE_LINK, view } from "../state/route";
import { chosenVehicleId, inTouch, vehicleId, vehicles } from "../state/station";
import { Button, IconButton } from "../ui/Button";
import { chime, soundUnlocked } from "../ui/chime";
import { openDialog } from "../ui/Dialog";
import { useShortcuts } from "../ui/shortcuts";
import { Brand } from "./Brand";
import { HelpDialog } from "./HelpDialog";

const showHelp = () => openDialog(<HelpDialog />);

function switchTheme() {
  theme.value = theme.value === "dark" ? "sunlight" : "dark";
}

function logOut() {
  token.value = null;
  location.reload(); // drops what the page had been shown
}

export function TopBar() {
  useShortcuts({ "?": showHelp, s: switchTheme });
  const dark = theme.value === "dark";
  return (
    <header class="top-bar">
      <Brand />
      <nav class="views">
        <a href={LIVE_LINK} aria-current={view.value === "live"}>
          <Radio aria-hidden="true" /> Live
        </a>
        <a href={flightLink()} aria-current={view.value === "flights"}>
          <History aria-hidden="true" /> Flights
        </a>
      </nav>
      <div class="fleet">{view.value === "live" && <Fleet />}</div>
      <ContactAlert />
      <SoundButton />
      <IconButton
        icon={dark ? Sun : Moon}
        class="quiet"
        label={dark ? "Sunlight theme" : "Dark theme"}
        shortcut="S"
        onClick={switchTheme}
      />
      <IconButton icon={CircleHelp} class="quiet" label="Help" shortcut="?" onClick={showHelp} />
      <IconButton icon={LogOut} class="quiet" label="Log out" onClick={logOut} />
    </header>
  );
}

function Fleet() {
  const watch = (id?: string) => {
    if (id) chosenVehicleId.value = id;
  };
  const next = vehicles.value.findIndex(({ id }) => id === vehicleId.value) + 1;
  useShortcuts({ a: () => watch(vehicles.value[next % vehicles.value.length]?.id) });
  return (
    <>
      {vehicles.value.map(({ id, name, online }) => (
        <Button
          key={id}
          hint={online ? "Online" : "Offline"}
          pressed={id === vehicleId.value}
          onClick={() => watch(id)}
        >
          <i class="lamp" data-on={inTouch(id)} />
          <bdi class="clipped">{name}</bdi>
        </Button>
      ))}
    </>
  );
}

function SoundButton() {
  function toggle() {
    soundOn.value = !soundOn.value;
    chime();
  }
  // Any touch of the page unlocks sound, so this needs no handler.
  if (soundOn.value && !soundUnlocked.value) {
    return (
      <span class="sound-locked">
        <VolumeX aria-hidden="true" /> Tap for sound
      </span>
    );
  }
  return (
    <IconButton
      icon={soundOn.value ? Volume2 : VolumeX}
      class={soundOn.value ? "quiet" : "quiet muted-sound"}
      label={soundOn.value ? "Mute the alert" : "Sound the alert"}
      onClick={toggle}
    />
  );
}
