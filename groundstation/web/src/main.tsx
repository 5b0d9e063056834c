import "@fontsource-variable/inter/wght.css";
import "leaflet/dist/leaflet.css";
import "./styles/index.css";
import { render } from "preact";
import { keepConnected } from "./api/socket";
import { App } from "./shell/App";
import { applyUpdate } from "./state/station";
import { sharpen, showFrame, watched } from "./state/video";

keepConnected({
  watched,
  onFrame: showFrame,
  onUpdate: (update) => (update.type === "still" ? sharpen(update.frame_id) : applyUpdate(update)),
});
render(<App />, document.getElementById("app") as HTMLElement);
