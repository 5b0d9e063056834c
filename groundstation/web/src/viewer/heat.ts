/** Colours the aircraft's grey heat map, in which 128 is the threshold. */

/** Grey level, then red, green, blue and opacity. Violet is a near miss; orange and yellow are finds. */
const STOPS = [
  [0, 110, 60, 230, 0],
  [72, 110, 60, 230, 0],
  [120, 190, 50, 200, 95],
  [136, 255, 110, 40, 135],
  [255, 255, 235, 90, 45], // thin at the peak, so that the target itself can be seen
] as const;

const PALETTE = new Uint8ClampedArray(256 * 4).map((_, index) => {
  const [grey, channel] = [index >> 2, (index & 3) + 1];
  const high = STOPS.find((stop) => stop[0] >= grey) ?? STOPS[4];
  const low = STOPS.findLast((stop) => stop[0] <= grey) ?? STOPS[0];
  const share = (grey - low[0]) / (high[0] - low[0] || 1);
  return (low[channel] ?? 0) * (1 - share) + (high[channel] ?? 0) * share;
});
const COLOURS = new Uint32Array(PALETTE.buffer);

// Grey is enlarged before it is coloured, so that a coarse map gives round contours.
const WIDTH_PX = 320;
const scratch = document.createElement("canvas").getContext("2d", { willReadFrequently: true });

export async function colourHeat(png: Blob): Promise<ImageData | null> {
  const grey = await createImageBitmap(png, { colorSpaceConversion: "none" });
  if (!scratch) return null;
  const width = Math.max(WIDTH_PX, grey.width);
  const height = Math.round((grey.height * width) / grey.width);
  if (scratch.canvas.width !== width || scratch.canvas.height !== height) {
    Object.assign(scratch.canvas, { width, height });
  }
  scratch.drawImage(grey, 0, 0, width, height);
  grey.close();
  const heat = scratch.getImageData(0, 0, width, height);
  const pixels = new Uint32Array(heat.data.buffer);
  const bytes = heat.data;
  for (let index = 0; index < pixels.length; index++) pixels[index] = COLOURS[bytes[index * 4] ?? 0] ?? 0;
  return heat;
}
