import { signal } from "@preact/signals";
import { soundOn } from "../state/preferences";

const NOTES_HZ = [880, 1175, 1568];
const NOTE_S = 0.14;

/** Browsers stay silent until the page has been touched. */
export const soundUnlocked = signal(false);
// Opening the sound device stalls the page for some tenths of a second, which must not fall on the first click.
const audio = new AudioContext();
let quietAt = 0;

const noteState = () => {
  soundUnlocked.value = audio.state === "running";
};
audio.onstatechange = noteState;
for (const gesture of ["pointerup", "keydown"]) {
  addEventListener(gesture, () => soundUnlocked.peek() || audio.resume().then(noteState), { capture: true });
}

/** Three rising notes. A burst of contacts makes one chime, not a chord. */
export function chime() {
  if (!soundUnlocked.peek() || !soundOn.peek() || audio.currentTime < quietAt) return;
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
