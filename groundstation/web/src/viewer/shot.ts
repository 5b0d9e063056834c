import { getBlob, ifMissing, path } from "../api/http";
import type { Frame } from "../api/types";
import { colourHeat } from "./heat";

/** A frame with its picture and heat map, ready to draw. Being one value, they are always shown together. */
export interface Shot<F extends Frame = Frame> {
  frame: F;
  image: ImageBitmap | null; // null once the station has pruned it
  heat: ImageData | null;
}

export async function decodeShot<F extends Frame>(frame: F, jpeg: Blob | null, png: Blob | null): Promise<Shot<F>> {
  const [image, heat] = await Promise.all([jpeg && createImageBitmap(jpeg), png && colourHeat(png)]);
  return { frame, image, heat };
}

export async function loadShot(frame: Frame): Promise<Shot> {
  const part = (name: string) => getBlob(path`/frames/${frame.frame_id}/${name}`).catch(ifMissing);
  return decodeShot(frame, ...(await Promise.all([part("image"), frame.targets.length ? part("heat") : null])));
}
