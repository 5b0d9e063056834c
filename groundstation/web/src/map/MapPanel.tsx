import { type Signal, useComputed, useSignal } from "@preact/signals";
import { LocateFixed, Minus, Plus, Scan } from "lucide-preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { positivesOnly } from "../state/preferences";
import { Button, IconButton } from "../ui/Button";
import { useShortcuts } from "../ui/shortcuts";
import { positionOf } from "./aircraft";
import { mountMap, type Scene } from "./scene";

const toggle = (flag: Signal<boolean>) => () => {
  flag.value = !flag.value;
};

export function MapPanel(props: Pick<Scene, "live" | "aircraft" | "flights" | "onFrame">) {
  const container = useRef<HTMLDivElement>(null);
  const map = useRef<ReturnType<typeof mountMap> | null>(null);
  const following = useSignal(props.live);
  const placed = useSignal(false);
  const noFix = useComputed(() => {
    const main = props.aircraft.value.find(({ main }) => main);
    return main !== undefined && positionOf(main) === null;
  });
  useLayoutEffect(() => {
    map.current = mountMap(container.current as HTMLElement, { ...props, positivesOnly, following, placed });
    return map.current.unmount;
  }, []);
  useShortcuts({ p: toggle(positivesOnly) });

  function fit() {
    following.value = false;
    map.current?.fit();
  }

  return (
    <section class="panel map" aria-label="Map">
      <header>
        <h2>Map</h2>
        <PositivesButton quiet />
        {props.live && (
          <IconButton
            icon={LocateFixed}
            class="quiet"
            label="Follow the aircraft"
            pressed={following.value}
            onClick={toggle(following)}
          />
        )}
        <IconButton icon={Scan} class="quiet" label="Show everything" onClick={fit} />
      </header>
      <div class="map-body">
        <div class="leaflet" ref={container} />
        <div class="zoom-controls">
          <IconButton icon={Minus} label="Zoom the map out" onClick={() => map.current?.zoomBy(-1)} />
          <IconButton icon={Plus} label="Zoom the map in" onClick={() => map.current?.zoomBy(1)} />
        </div>
        {!placed.value && <p class="empty cover">No position yet. The map needs the aircraft's telemetry.</p>}
        {placed.value && noFix.value && <p class="caution no-fix">No position fix</p>}
      </div>
      <ul class="legend">
        <li>
          <i class="key located" />
          Located
        </li>
        <li>
          <i class="key seen_from" />
          Seen from here
        </li>
        <li>
          <i class="key positive" />
          Positive
        </li>
        {!positivesOnly.value && (
          <li>
            <i class="key negative" />
            Negative
          </li>
        )}
      </ul>
    </section>
  );
}

/** One filter serves the map and the timeline. */
export function PositivesButton({ quiet = false }) {
  return (
    <Button
      class={quiet ? "quiet" : ""}
      hint="Hide the frames in which nothing was found"
      shortcut="P"
      pressed={positivesOnly.value}
      onClick={toggle(positivesOnly)}
    >
      Positives only
    </Button>
  );
}
