import { effect } from "@preact/signals";
import { remembered } from "./remembered";

export const theme = remembered<"dark" | "sunlight">("theme", "dark");
export const heatShown = remembered("heat", true);
export const positivesOnly = remembered("positives", false, "sessionStorage");
export const soundOn = remembered("sound", true, "sessionStorage"); // never silent by surprise on the next search

effect(() => {
  document.documentElement.dataset.theme = theme.value;
});
