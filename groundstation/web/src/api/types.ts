/** What the station sends. docs/http-api.md explains each field. */

export const MAX_TARGETS = 8;
export const MAX_NAME_LENGTH = 64;
export const READY = 0.8;

export type LatLon = [lat: number, lon: number];
export type TagKind = "target" | "not" | "present" | "absent";
export type TrackState = "following" | "lost" | "wants_click";
export type Verdict = "open" | "confirmed" | "dismissed";

/** In pixels of the source frame. x and y are the centre. */
export interface Box {
  x: number;
  y: number;
  w: number;
  h: number;
}

export interface Pose {
  lat: number | null;
  lon: number | null;
  height_m: number | null;
  heading_deg: number | null;
}

export interface Detection extends Box {
  score: number;
  target: string;
  target_id: string;
}

export interface TargetStatus {
  id: string;
  name: string;
  tracking: TrackState;
  box: Box | null;
  readiness: number;
  clicks: number;
  training_events: number;
}

/** Pictures are base64 JPEGs, with the thing in question in the middle third. */
export interface Review {
  set_aside: { tag_id: string; target_id: string; jpeg: string }[];
  questions: { id: string; target_id: string; jpeg: string }[];
  history: ModelChange[];
}

export interface ModelChange {
  number: number;
  target_id: string;
  kind:
    | "taught"
    | "set_aside"
    | "insisted"
    | "answered"
    | "undone"
    | "restored"
    | "tracked"
    | "accepted"
    | "repaired"
    | "rolled_back";
  samples: number;
  at: number | null;
  restorable: boolean;
}

export interface Location {
  kind: "located" | "seen_from";
  lat: number;
  lon: number;
  radius_m: number | null;
  reason: string | null;
}

export interface Tiles {
  url: string;
  local: boolean;
  min_zoom: number;
  max_zoom: number;
  bounds: [west: number, south: number, east: number, north: number] | null;
  attribution: string;
}

export interface Station {
  version: string;
  problems: string[];
  tiles: Tiles | null;
}

/** Where an aircraft was, and what its camera covered. */
export interface Viewpoint {
  pose: Pose | null;
  footprint: LatLon[] | null;
}

export interface Vehicle {
  id: string;
  name: string;
  online: boolean;
  flight_id: string;
  source: string;
  learner: string;
  backbone: string;
  device: string;
  status: {
    targets: TargetStatus[];
    sensitivity: number;
    undoable_tag_ids: string[];
    review: Review | null;
    frames_per_s: number;
    training_events_per_s: number;
    problems: string[];
  } | null;
  latest: (Viewpoint & { captured_clock_s: number }) | null;
}

export interface Frame extends Viewpoint {
  frame_id: string;
  vehicle_id: string | null;
  flight_id: string;
  frame: number;
  captured_at: number;
  width: number;
  height: number;
  present: boolean;
  result: { detections: Detection[] } | null;
  targets: TargetStatus[];
}

export interface LiveFrame extends Frame {
  captured_clock_s: number;
  arrived_s: number; // added by the page, on its own clock
  jpeg_bytes: number;
  heat_bytes: number;
}

export type Request =
  | ({ type: "tag"; frame_id: string; kind: TagKind; target: string } & Partial<Box>)
  | { type: "undo" | "insist"; tag_id: string }
  | { type: "answer"; question_id: string; is_target: boolean | null }
  | { type: "restore"; target_id: string; change: number }
  | { type: "sensitivity"; sensitivity: number }
  | { type: "rename"; target_id: string; name: string }
  | { type: "delete"; target_id: string }
  | { type: "save"; target_id: string; send_to?: string }
  | { type: "load"; saved_id: string };

export interface Order {
  id: string;
  vehicle_id: string;
  number: number;
  type: Request["type"];
  created_at: number;
  applied: boolean;
  error: string | null;
  frame_id: string | null;
  captured_at: number | null;
  kind: TagKind | null;
  x: number | null;
  y: number | null;
  w: number | null;
  h: number | null;
  target: string | null;
  undone: boolean;
  contact_id: string | null;
  tag_id: string | null;
  target_id: string | null;
  name: string | null;
  sensitivity: number | null;
  saved_id: string | null;
  send_to: string | null;
  question_id: string | null;
  is_target: boolean | null;
}

export interface Contact {
  id: string;
  vehicle_id: string;
  flight_id: string;
  revision: number;
  target_id: string;
  target: string;
  first_seen_at: number;
  last_seen_at: number;
  sightings: number;
  location: Location | null;
  coordinates: { degrees: string; minutes: string; mgrs: string } | null;
  frame_id: string;
  box: Box;
  score: number;
  verdict: Verdict;
  note: string;
}

export interface SavedTarget {
  id: string;
  name: string;
  saved_at: number;
  size_bytes: number;
  learner: string | null;
  backbone: string | null;
}

export interface Flight {
  id: string;
  vehicle_id: string;
  vehicle_name: string;
  source: string;
  started_at: number;
  first_at: number | null;
  last_at: number | null;
  frames: number;
  positives: number;
}

export interface Timeline {
  bucket_s: number;
  buckets: { start_at: number; frames: number; positives: number; score: number }[];
  tags: Order[];
}

export interface MapPoint {
  frame_id: string;
  present: boolean;
  lat: number;
  lon: number;
  location: Location | null;
}

export interface FlightMap {
  track: MapPoint[];
  positives: MapPoint[];
}

export type Update =
  | {
      type: "snapshot";
      station: Station;
      vehicles: Vehicle[];
      orders: Order[];
      contacts: Contact[];
      targets: SavedTarget[];
      complete: boolean;
    }
  | { type: "station"; station: Station }
  | { type: "vehicle"; vehicle: Vehicle }
  | { type: "order"; order: Order }
  | { type: "contact"; contact: Contact }
  | { type: "target"; target: SavedTarget }
  | { type: "target_deleted"; id: string }
  | { type: "still"; frame_id: string };
