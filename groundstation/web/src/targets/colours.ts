/** Bright, so that they stand out on terrain and carry black text. None is the red or green of a verdict. */
const COLOURS = ["#2ee6ff", "#ffe14d", "#ff8ad8", "#c6ff5e", "#b9a2ff", "#ffb066", "#ffffff", "#7db8ff"];

export function colourOf(targetId: string | null, targets: { id: string }[]) {
  return COLOURS[targets.findIndex(({ id }) => id === targetId)] ?? "#c8ced6";
}
