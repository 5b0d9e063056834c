/** Puts a Leaflet map in an element and keeps it in step with the page's signals. */

import { computed, effect, type ReadonlySignal, type Signal, untracked } from "@preact/signals";
import L from "leaflet";
import { mappedContacts, openContactId } from "../contacts/selection";
import { theme } from "../state/preferences";
import { station } from "../state/station";
import { type Aircraft, aircraftLayer, positionOf } from "./aircraft";
import { contactsLayer } from "./contacts";
import { addGrid } from "./grid";
import { latLngOf, type MappedFlight, resultsLayer } from "./results";
import { MAX_MAP_ZOOM, tileLayer } from "./tiles";

const SEARCH_ZOOM = 18;
const MARGIN = 0.36;

export interface Scene {
  live: boolean;
  aircraft: ReadonlySignal<Aircraft[]>;
  flights: ReadonlySignal<MappedFlight[] | null>;
  positivesOnly: ReadonlySignal<boolean>;
  following: Signal<boolean>;
  /** False until there is somewhere to show. */
  placed: Signal<boolean>;
  onFrame(frameId: string): void;
}

export function mountMap(container: HTMLElement, scene: Scene) {
  const map = L.map(container, {
    zoomControl: false,
    keyboard: false,
    minZoom: 2,
    maxZoom: MAX_MAP_ZOOM,
    zoomSnap: 0.5,
  });
  map.setView([0, 0], 2);
  map.attributionControl.setPrefix(false);
  L.control.scale({ imperial: false }).addTo(map);
  addGrid(map);
  map.on("dragstart", () => {
    scene.following.value = false;
  });

  const [showAircraft, showContacts] = [aircraftLayer(map), contactsLayer(map)];
  const showResults = resultsLayer(map, scene.onFrame);
  const flights = computed(() => scene.flights.value ?? []);
  const trackEnds = computed(
    () => new Map(flights.value.flatMap(({ id, track }) => track.slice(-1).map((end) => [id, latLngOf(end)] as const))),
  );
  const tiles = computed(() => JSON.stringify(station.value?.tiles ?? null));

  function fit() {
    const places = flights.value.flatMap(({ track, positives }) => [
      ...track,
      ...positives.map((it) => it.location ?? it),
    ]);
    const points = [
      ...places.map(latLngOf),
      ...mappedContacts.value.flatMap(({ location }) => (location ? [latLngOf(location)] : [])),
      ...scene.aircraft.value.flatMap((aircraft) => positionOf(aircraft) ?? []),
    ];
    if (points.length === 0) return;
    map.fitBounds(L.latLngBounds(points), { padding: [48, 48], maxZoom: SEARCH_ZOOM, animate: false });
    scene.placed.value = true;
  }

  let panning = false;
  let centred = false;
  map.on("moveend", () => {
    panning = false;
  });
  function follow() {
    const main = scene.aircraft.value.find(({ main }) => main);
    const at = positionOf(main);
    if (!at || !scene.following.value) return;
    // The aircraft and what it is looking at, unless that is too far ahead to fit.
    const both = L.latLngBounds([at, ...(main?.footprint ?? [])]);
    if (!centred) map.fitBounds(both, { maxZoom: SEARCH_ZOOM, animate: false });
    centred = scene.placed.value = true;
    const wanted = map.getBoundsZoom(both) >= map.getZoom() ? both.getCenter() : at;
    if (panning || map.getBounds().pad(-MARGIN).contains(wanted)) return;
    panning = true;
    map.panTo(wanted);
  }

  function goToContact() {
    const location = mappedContacts.peek().find(({ id }) => id === openContactId.peek())?.location;
    if (!location) return;
    scene.following.value = false;
    map.panTo(latLngOf(location));
  }
  const openOnMap = computed(() => mappedContacts.value.find(({ id }) => id === openContactId.value)?.id);

  const stops = [
    effect(() => showAircraft(scene.aircraft.value, scene.live ? trackEnds.value : new Map())),
    effect(() => showContacts(mappedContacts.value, openContactId.value)),
    effect(() => {
      theme.value; // the canvas cannot follow the style sheet by itself
      showResults(flights.value, scene.positivesOnly.value);
    }),
    effect(() => {
      const layer = tiles.value === "null" ? null : tileLayer(JSON.parse(tiles.value)).addTo(map);
      return () => void layer?.remove();
    }),
    effect(follow),
    effect(() => {
      if (!scene.placed.value && scene.flights.value) fit();
    }),
    effect(() => {
      if (openOnMap.value) untracked(goToContact);
      else if (scene.live) scene.following.value = true;
    }),
  ];
  const resizing = new ResizeObserver(() => map.invalidateSize());
  resizing.observe(container);

  return {
    fit,
    zoomBy: (steps: number) => map.zoomIn(steps),
    unmount() {
      resizing.disconnect();
      for (const stop of stops) stop();
      map.remove();
    },
  };
}
