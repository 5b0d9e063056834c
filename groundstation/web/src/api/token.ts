import { signal } from "@preact/signals";
import { remembered } from "../state/remembered";

export const token = remembered<string | null>("token", null);
export const tokenRefused = signal(false);

export function logIn(tokenOrLink: string) {
  tokenRefused.value = false;
  token.value = tokenIn(tokenOrLink) ?? tokenOrLink.trim();
}

export function refuseToken() {
  tokenRefused.value = true;
  token.value = null;
}

/** Log in by the link that was opened, and take the token out of the address bar. */
export function followLoginLink() {
  if (tokenIn(location.hash) === null) return;
  logIn(location.hash);
  history.replaceState(null, "", location.pathname);
}

const tokenIn = (link: string) => new URLSearchParams(link.trim().split("#")[1]).get("token");
