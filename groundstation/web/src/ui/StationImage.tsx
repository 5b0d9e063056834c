import { useSignalEffect } from "@preact/signals";
import { useRef } from "preact/hooks";
import { getBlob } from "../api/http";
import { useLoaded } from "./hooks";

/** An image that needs the token, which `<img src>` cannot send. */
export function StationImage({ url, alt }: { url: string; alt: string }) {
  const image = useRef<HTMLImageElement>(null);
  // A list asks for dozens at once, and a click must not wait behind them for one of the browser's six connections.
  const { data } = useLoaded(() => getBlob(url, "low"), [url]);
  useSignalEffect(() => {
    if (!data.value || !image.current) return;
    const source = URL.createObjectURL(data.value);
    image.current.src = source;
    return () => URL.revokeObjectURL(source);
  });
  return <img class="station-image" ref={image} alt={alt} />;
}
