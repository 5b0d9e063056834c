import { computed, signal } from "@preact/signals";
import { followLoginLink } from "../api/token";

const hash = signal("");

function read() {
  followLoginLink();
  hash.value = location.hash;
}
read();
addEventListener("hashchange", read);

const query = computed(() => new URLSearchParams(hash.value.slice(1)));
export const view = computed(() => (query.value.has("flight") ? "flights" : "live"));
/** Empty means the newest flight. */
export const flightId = computed(() => query.value.get("flight") ?? "");

export const LIVE_LINK = "#live";
export const flightLink = (id = "") => `#${new URLSearchParams({ flight: id })}`;
