// What a page is given, in `<script type="application/json" id="data">`, and how it talks to `horolog view --live`.
// `src/view/` writes all of it. Every string is the user's text or is made from it, and is never markup.
//
// A run is a few tables. No row depends on another, so the state at any frame is a search, and needs no replaying.

export type Data = RunData | BatchData;

export interface BatchData {
  /** What `horolog batch --json` prints. */
  batch: any;
}

export interface RunData {
  /** The name of the model's first file. */
  title: string;
  /** Such as "seed 0, until 100, N = 3". */
  settings: string;
  discrete: boolean;
  files: SourceFile[];
  /** Warnings, and the explanation of a fault or of each violation. */
  messages: Message[];

  nodes: NetNode[];
  groups: Group[];
  arcs: Arc[];
  /** From `--layout`. Its positions beat those of the nodes. */
  layout: Layout | null;
  /** The locations of variables and inputs, in order of declaration. */
  locations: Location[];
  /** The names of the observations' instances, such as "stay(2)". */
  observations: string[];
  /** Each distinct thing that an agent or a transition is found doing. */
  statuses: Status[];
  /** Sentences to show: which families are too large to be listed, or that a bound was chosen for the run. */
  notes: string[];
  window: Window;

  frames: Frames;
  writes: Writes;
  moves: Moves;
  tokens: Tokens;
  firings: Firings;
  doings: Doings;
  samples: Samples;

  requirements: Requirement[];
  /** Of the whole run, whatever the window. */
  report: Report;
  /** Only in a page that `view --live` serves. */
  live?: Live;
}

// ---------------------------------------------------------------------------------------------------------- the model

/** A PNML file is here as the text that it is translated to. */
export interface SourceFile {
  name: string;
  text: string;
}

/** `start` and `end` are offsets in `files[file].text`, as JavaScript counts them. `line` is from 1. */
export interface Span {
  file: number;
  line: number;
  start: number;
  end: number;
}

export interface Message {
  severity: "error" | "warning";
  title: string;
  /** As the command prints it, in several lines of fixed width. */
  text: string;
  span: Span | null;
}

export type NetNode = Place | Transition | Agent;

interface NodeBase {
  /** As in the report: "line(2)", "s(1).serve". A place and a transition may share one. */
  name: string;
  /** Unique, and the same for each run of the model. Layouts go by it. */
  key: string;
  /** The innermost group that it folds into. */
  group: number | null;
  /**
   * How many instances it stands for. Above 1, it is a whole family that is too large to list, and cannot be opened.
   * Its `moves` and `firings` are then those of all its instances together, and it has no `tokens` or `doings`.
   */
  count: number;
  /** Its name where it is declared. */
  span: Span;
  /** The centre that a PNML file gives it. */
  position?: [number, number];
  /** What a PNML file calls it, if that is not `name`. */
  caption?: string;
}

export interface Place extends NodeBase {
  /** A "place" has room for one token, and is a circle. */
  kind: "place" | "queue";
  /** Of one instance. `null` is unbounded. */
  capacity: number | null;
  /** The text of its delay. */
  timeout: string | null;
  order: "fifo" | "lifo" | "by";
  /** Those of its tokens. With none, its tokens are only counted. */
  attributes: { name: string; type: ValueType }[];
}

export interface Transition extends NodeBase {
  kind: "transition";
  type: "T" | "Y" | "X" | "G" | "I";
  /** "1", "inf", another number, or the text of an expression that varies. */
  servers: string;
  late: boolean;
  race: boolean;
  /** The text of its delay. */
  delay: string | null;
}

/** It belongs in the drawing of the net only if it has arcs. */
export interface Agent extends NodeBase {
  kind: "agent";
}

/** A family such as "line", a family of segments "s", or one segment "s(1)". Parents come before their children. */
export interface Group {
  name: string;
  /** Unique among groups and nodes. */
  key: string;
  kind: "family" | "segment";
  parent: number | null;
}

/**
 * Joins two positions in `nodes`: a place and a transition, a place and an agent that has put or got a token there,
 * or a queue and the one that its timeouts go to. Several arcs may join the same two.
 */
export interface Arc {
  from: number;
  to: number;
  /** What to write beside it: its label and weight, as in "left: 2", "work", "stop" or "timeout". Often empty. */
  label: string;
  /** Whether its place is chosen as the model runs. Of a large family, only the places that were chosen get an arc. */
  varies: boolean;
}

/** The file that the page saves, and `--layout` reads. */
export interface Layout {
  format: "horolog layout";
  version: 1;
  /** Centres, by the `key` of a node or group. Keys that the model no longer has do no harm. */
  positions: Record<string, [number, number]>;
  /** The keys of the groups that are open. If it is absent, the page decides. */
  open?: string[];
  /** The corners of the arcs between two nodes or groups, by their keys. */
  bends?: { from: string; to: string; points: [number, number][] }[];
}

export interface Location {
  /** As in the report: "x", "f(1,2)". */
  name: string;
  /** "f" for "f(1,2)". */
  family: string;
  type: ValueType;
  input: boolean;
  /** Whether it is of a sparse function. It has no row in `writes` until it is first written. */
  sparse: boolean;
  span: Span;
}

/** A "bool" is 0 or 1. A list is an enumeration, whose value is a position in it. "exact" is `Real` or `Time`. */
export type ValueType = "bool" | "int" | "exact" | "float" | string[];

export interface Status {
  /**
   * An agent has just taken a "step" at `span`, sits out a "delay" there, must "wait" there, or is "done".
   * A transition must "wait" to start, is "busy", or is "blocked" if all that it lacks is room. So is a late firing.
   */
  kind: "step" | "delay" | "wait" | "done" | "busy" | "blocked";
  /** The engine's reason, as in "needs a ready token in line", "needs room in out" or "waits until x > 3". */
  text: string;
  /** The statement, guard or clause. */
  span: Span | null;
  /** The nodes of the places that it lacks tokens or room in. */
  places: number[];
}

// ------------------------------------------------------------------------------------------------------------ the run

/** The part of the run that the tables hold. */
export interface Window {
  /** Whether they hold all of it. */
  whole: boolean;
  /** If not, says what is shown, and how to choose another part. */
  text: string | null;
  /** The time of the last frame. A run that ends later than its last event gets a frame for that. */
  end: number;
}

/**
 * An array of little-endian numbers, compressed for `new DecompressionStream("deflate")`, in base64.
 * With `delta`, each number is to be added to the sum of those before it, which may outgrow `type`.
 */
export interface Column {
  type: "i8" | "i16" | "i32" | "f64";
  delta: boolean;
  data: string;
}

/**
 * Values as their nearest floats, with NaN for `undef`. The exact text of an "int" or "exact" value is `String(float)`,
 * except in the listed rows, as for "1/3" or "5+eps".
 */
export interface Values {
  floats: Column;
  /** Ascending. */
  rows: Column;
  /** One line for each of `rows`, joined by "\n": UTF-8, compressed and in base64, as a column's data is. */
  texts: string;
}

/**
 * The positions of the cursor. Frame 0 is the state in which the window starts. A later one has at most one step of the
 * engine, and then what follows at that instant without a step: starts of firings, observations, agents that come to a
 * wait. Inputs that change, and an instant that begins without a step, get a frame too.
 *
 * The state *at* a frame is that after it. All tables are in order of `frame`, and within one in order of events.
 */
export interface Frames {
  length: number;
  /** Never falls. Two frames are at one instant if the exact texts are the same. */
  time: Values;
  /**
   * The engine's count of steps after the frame. At the first frame that has N, above 0, the state and the marking
   * are those of `horolog run --steps N --json`.
   */
  steps: Column;
  /** The node that takes the step: an agent, a transition, or a queue whose token times out. -1 if there is none. */
  node: Column;
}

/** Changes of locations, each at most once in a frame. Frame 0 has a row for each location that is not sparse. */
export interface Writes {
  length: number;
  frame: Column;
  location: Column;
  value: Values;
}

/** Tokens that come or go, along an arc of the frame's node. Frame 0 has a row for each place that starts marked. */
export interface Moves {
  length: number;
  frame: Column;
  place: Column;
  /** Negative for tokens that leave. */
  count: Column;
  /** The length of the place afterwards, with claimed tokens. */
  tokens: Column;
}

/**
 * The stay in one place of each token that has attributes. It is there at frame k if `frame <= k` and not
 * `0 <= left <= k`. A place may have more tokens than rows: starting tokens, whose attributes are all zero, are listed
 * only up to a limit, and so are those that came before the window.
 */
export interface Tokens {
  length: number;
  frame: Column;
  place: Column;
  /** Its identity, from 1. A firing hands those of its inputs on to its outputs of the same type, in order. */
  identity: Column;
  /** The frame at which a firing claimed it, or -1. */
  claimed: Column;
  /** The frame at which it left, or -1. */
  left: Column;
  /** A place gives out the unclaimed token with the least of these first. */
  order: Column;
  /** For each row in turn, a value for each attribute of its place. */
  attributes: Values;
}

/**
 * A firing is active from `frame` until `ripe`, and blocked from then until `ended`. Either is -1 if the window ends
 * first. With no delay, all three are the same. One that began before the window has frame 0.
 */
export interface Firings {
  length: number;
  frame: Column;
  transition: Column;
  ripe: Column;
  ended: Column;
  /**
   * 0 it has not ended; 1 it fired; 2 it was interrupted, which is a firing too; 3 it lost its race, and did not fire.
   */
  outcome: Column;
  /** The time at which it started, or NaN if that is the time of `frame`. */
  since: Column;
  /** The time at which its delay was to end: Infinity for never, or NaN if that is the time of `ripe`. */
  due: Column;
  /** Why it was blocked, as a position in `statuses`, or -1. */
  blocked: Column;
}

/**
 * What each agent and transition does, from this frame until its next row. With no row yet, it has not had a turn.
 * A reason is the one that the engine found at the node's last turn. So if the node's next row is at the same instant,
 * the reason may be out of date, and the node is only waiting for its turn.
 */
export interface Doings {
  length: number;
  frame: Column;
  node: Column;
  /** A position in `statuses`. */
  status: Column;
  /** When an agent's delay ends, or it gives up waiting. Otherwise NaN. */
  until: Column;
}

/** What `observe` adds, the warm-up included. */
export interface Samples {
  length: number;
  frame: Column;
  observation: Column;
  value: Column;
}

export interface Requirement {
  name: string;
  verdict: "holds" | "violated" | "pending";
  /** As the report words it: "violated at t = 10, p = 2". */
  text: string;
  /** The instants of its witness. `frame` is the last one not after it, or `null` if it is outside the window. */
  witness: { name: string; text: string; time: number; frame: number | null }[];
  /** For a violation, the frame to break at, if it is in the window. */
  frame: number | null;
  span: Span | null;
}

/** These parts of `horolog run --json`, with all places and transitions, but no family that is too large to list. */
export interface Report {
  end: string;
  time: string;
  steps: number;
  places: Record<string, Record<string, number | null>>;
  transitions: Record<string, Record<string, number | null>>;
  observations: Record<string, Record<string, number | null>>;
  averages: Record<string, Record<string, number | null>>;
}

// ------------------------------------------------------------------------------------------------------------ by hand
//
// The page is served at `http://127.0.0.1:PORT/SECRET/`, and all these addresses are relative to that.
//
//   POST act       an `Action`, as `application/json`. It gives the new `RunData`, whose last frame is the present,
//                  or else a `Refusal`, and nothing has changed. Only a malformed request gets a status other than 200.
//   GET  revision  a number. It differs from `live.revision` once the model has been saved, or another tab has acted.
//   GET  data      the present `RunData`.
//   GET  replay    the run so far, as a file to download, for `horolog run --replay`.

export interface Live {
  revision: number;
  /** What is to be decided before the run can go on. `null` if nothing is, so that "step" is all there is to do. */
  question: Question | null;
  /** Why the run can go no further, such as "quiescent" or "violation", or `null`. Setting an input may revive it. */
  ended: string | null;
  canUndo: boolean;
  /** Values are written as in the language. That of an input is empty if a formula gives it. */
  params: { name: string; value: string }[];
  inputs: { name: string; type: ValueType; value: string }[];
  /** What is wrong with the model as it was last saved. The run shown is then that of the last good one. */
  errors: Message[];
  /** A sentence about the last action, such as that a condition was not met within the limit. */
  notice: string | null;
}

export type Question = {
  /** Such as "Which goes next?" or "How long does P(1) take?". */
  text: string;
  node: number | null;
  span: Span | null;
} & (
  | { kind: "turn" | "candidate"; options: { text: string; node: number | null }[]; count: number; proposed: number }
  | { kind: "delay"; least: string; greatest: string; proposed: string }
);

export type Action =
  /** Goes one frame further. The model's policies answer any question on the way. */
  | { action: "step" }
  /** Answers a "turn" or a "candidate", from 0 and below `count`. At most 1,000 are listed in `options`. */
  | { action: "choose"; option: number }
  /** Answers a "delay", with a number such as "2.5", "1/3" or "inf". */
  | { action: "delay"; value: string }
  /** Runs on by the policies, until a condition in the language holds, such as "length(line) > 3" or "CT >= 10". */
  | { action: "run"; condition: string }
  /** An input changes before any step of its instant, so the steps taken at `at` (now, by default) are taken back. */
  | { action: "input"; name: string; value: string; at?: string }
  /** Starts the run again, with this value. */
  | { action: "param"; name: string; value: string }
  /** Takes back the last action, of whatever kind. */
  | { action: "undo" }
  | { action: "restart" };

export interface Refusal {
  error: string;
}
