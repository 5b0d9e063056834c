import { useLayoutEffect, useRef } from "preact/hooks";
import type { Shot } from "./shot";

/** Drawn before the browser paints, so the image and the heat change with the boxes above them. */
export function Picture({ shot, withHeat }: { shot: Shot; withHeat: boolean }) {
  const image = useRef<HTMLCanvasElement>(null);
  const heat = useRef<HTMLCanvasElement>(null);

  useLayoutEffect(() => {
    if (shot.image) sized(image.current, shot.image)?.drawImage(shot.image, 0, 0);
    if (shot.heat) sized(heat.current, shot.heat)?.putImageData(shot.heat, 0, 0);
  }, [shot]);

  return (
    <>
      <canvas class="image" ref={image} hidden={!shot.image} />
      <canvas class="heat" ref={heat} hidden={!shot.heat || !withHeat} />
    </>
  );
}

function sized(canvas: HTMLCanvasElement | null, { width, height }: ImageBitmap | ImageData) {
  if (canvas && (canvas.width !== width || canvas.height !== height)) Object.assign(canvas, { width, height });
  return canvas?.getContext("2d");
}
