import { signal } from "@preact/signals";
import { soundOn } from "../state/preferences";

const NOTES_HZ = [880, 1175, 1568];
const NOTE_S = 0.14;

/** Browsers stay silent until the page has been touched. */
export const soundUnlocked = signal(false);
let audio: AudioContext | undefined;
let quietAt = 0;

for (const gesture of ["pointerup", "keydown"]) {
  const unlock = () => {
    audio ??= new AudioContext();
    audio.onstatechange = () => {
      soundUnlocked.value = audio?.state === "running";
    };
    audio.resume().then(() => audio?.onstatechange?.(new Event("statechange")));
  };
  addEventListener(gesture, () => soundUnlocked.peek() || unlock(), { capture: true });
}

/** Three rising notes. A burst of contacts makes one chime, not a chord. */
export function chime() {
  if (!audio || !soundOn.peek() || audio.currentTime < quietAt) return;
  for (const [index, frequency] of NOTES_HZ.entries()) {
    const start = audio.currentTime + index * NOTE_S;
    const note = new OscillatorNode(audio, { frequency, type: "triangle" });
    const volume = new GainNode(audio);
    quietAt = start + 3 * NOTE_S;
    volume.gain.setValueAtTime(0.4, start).exponentialRampToValueAtTime(0.001, quietAt);
    note.connect(volume).connect(audio.destination);
    note.start(start);
    note.stop(quietAt);
  }
}
