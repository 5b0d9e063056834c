import { refuseToken, token } from "./token";

const PATIENCE_MS = 15_000;

export class ApiError extends Error {
  /** `status` is 0 when no answer came. */
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }

  get worthRetrying() {
    return [0, 401, 408, 429].includes(this.status) || this.status >= 500;
  }
}

/** For `.catch`: turns a 404 into null. */
export function ifMissing(error: unknown) {
  if (error instanceof ApiError && error.status === 404) return null;
  throw error;
}

type Query = Record<string, string | number | boolean | null | undefined>;

/** A template tag for API paths that keeps each id inside its own segment. */
export const path = (parts: TemplateStringsArray, ...ids: string[]) =>
  `/api${String.raw(parts, ...ids.map(encodeURIComponent))}`;

export function withQuery(url: string, query: Query) {
  const given = Object.entries(query).filter(([, value]) => value !== null && value !== undefined);
  return `${url}?${new URLSearchParams(given.map(([key, value]) => [key, String(value)]))}`;
}

async function call(url: string, init: RequestInit = {}) {
  const offered = token.peek();
  // A header holds bytes, which fetch takes as one character each.
  const bearer = String.fromCharCode(...new TextEncoder().encode(`Bearer ${offered}`));
  const response = await fetch(url, { ...init, headers: { ...init.headers, Authorization: bearer } }).catch(() => {
    throw new ApiError("the station cannot be reached", 0);
  });
  if (response.ok) return response;
  if (response.status === 401 && offered !== null && offered === token.peek()) refuseToken();
  const answer = await response.json().catch(() => null);
  throw new ApiError(String(answer?.detail ?? `the station answered ${response.status}`), response.status);
}

export async function get<T>(url: string): Promise<T> {
  return (await call(url, { signal: AbortSignal.timeout(PATIENCE_MS) })).json();
}

export async function getBlob(url: string, priority?: RequestPriority) {
  return (await call(url, { priority })).blob();
}

export async function send<T = undefined>(method: "POST" | "PATCH", url: string, body?: object): Promise<T> {
  const response = await call(url, {
    method,
    body: JSON.stringify(body),
    headers: { "Content-Type": "application/json" },
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  return response.status === 204 ? (undefined as T) : response.json();
}

/** It waits however long that takes, since a long flight is many rows. */
export async function remove(url: string) {
  await call(url, { method: "DELETE" });
}

export async function upload<T>(url: string, file: Blob): Promise<T> {
  const headers = { "Content-Type": "application/octet-stream" };
  return (await call(url, { method: "POST", body: file, headers })).json();
}

/** A plain link could not carry the token. */
export async function download(url: string, fileName: string) {
  const href = URL.createObjectURL(await getBlob(url));
  Object.assign(document.createElement("a"), { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
