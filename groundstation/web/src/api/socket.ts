/** The live socket. It dials again for as long as there is a token, and drops a socket that has gone quiet. */

import { effect, type ReadonlySignal, signal } from "@preact/signals";
import { clockS, notePong } from "./clock";
import { get, path } from "./http";
import { token } from "./token";
import type { LiveFrame, Update } from "./types";

const PING_EVERY_MS = 1000;
const DEAD_AFTER_S = 5;
const REDIAL_AFTER_MS = 1000;

export const link = signal<"connecting" | "up" | "down">("connecting");

export interface Listener {
  watched: ReadonlySignal<string | null>;
  onUpdate(update: Update): void;
  onFrame(frame: LiveFrame, jpeg: BlobPart, heat: BlobPart | null): Promise<void>;
}

export function keepConnected(listener: Listener) {
  const attempt = signal(0);
  effect(() => {
    attempt.value;
    if (token.value === null) return;
    let redial: number | undefined;
    const hangUp = dial(token.value, listener, () => {
      hangUp();
      link.value = "down";
      // A socket does not say why it was refused. This does, and leads to the login form if it was the token.
      get(path`/station`).catch(() => {});
      redial = setTimeout(() => attempt.value++, REDIAL_AFTER_MS);
    });
    return () => {
      hangUp();
      clearTimeout(redial);
    };
  });
}

function dial(secret: string, listener: Listener, onDead: () => void) {
  const hex = Array.from(new TextEncoder().encode(secret), (byte) => byte.toString(16).padStart(2, "0")).join("");
  const socket = new WebSocket(`${location.origin.replace("http", "ws")}/api/live`, ["clickbait", `bearer.${hex}`]);
  socket.binaryType = "arraybuffer";
  const say = (message: object) => socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify(message));
  const ping = () => say({ type: "ping", sent: clockS() });
  let heardS = clockS();
  let pinged = false;
  let pongs = 0;
  let stopWatching = () => {};

  const heartbeat = setInterval(() => {
    // A hidden tab's timers may fire once a minute, so there only an unanswered ping counts as silence.
    const silent = clockS() - heardS > DEAD_AFTER_S && (pinged || socket.readyState !== WebSocket.OPEN);
    if (silent) return onDead();
    pinged = true;
    ping();
  }, PING_EVERY_MS);

  socket.onclose = onDead;
  socket.onopen = () => {
    ping();
    stopWatching = effect(() => {
      say({ type: "watch", vehicle_ids: listener.watched.value === null ? [] : [listener.watched.value] });
    });
  };
  socket.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) => {
    heardS = clockS();
    pinged = false;
    if (typeof data !== "string") return listener.onFrame(...unpack(data)).finally(() => say({ type: "ack" }));
    const message: Update | { type: "pong"; sent: number; clock_s: number } = JSON.parse(data);
    if (message.type !== "pong") return listener.onUpdate(message);
    notePong(message.sent, message.clock_s, pongs++ === 0);
    link.value = "up";
  };

  return () => {
    clearInterval(heartbeat);
    stopWatching();
    socket.onclose = socket.onmessage = socket.onopen = null;
    socket.close();
  };
}

function unpack(data: ArrayBuffer): [LiveFrame, BlobPart, BlobPart | null] {
  const length = new DataView(data).getUint32(0);
  const header = new TextDecoder().decode(new Uint8Array(data, 4, length));
  const frame: LiveFrame = { ...JSON.parse(header), arrived_s: clockS() };
  const part = (start: number, bytes: number) => new Uint8Array(data, 4 + length + start, bytes);
  return [frame, part(0, frame.jpeg_bytes), frame.heat_bytes ? part(frame.jpeg_bytes, frame.heat_bytes) : null];
}
