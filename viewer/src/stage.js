// What all views share: the run, one cursor, and what the user has chosen. Choices go by key, and so outlast a run.

/**
 * @typedef {"run" | "cursor" | "range" | "selection" | "watched" | "breakpoints" | "heat" | "playing" | "theme"} Change
 */
/** @typedef {{kind: "node" | "location", index: number}} Subject */

const WATCHED_AT_FIRST = { locations: 12, queues: 4 };

class Stage {
  frame = 0;
  /** The frame that the cursor last came from. */
  previous = 0;
  playing = false;
  heat = false;
  /**
   * The key of a node.
   * @type {string | undefined}
   */
  selected;
  /** @type {Map<Change, (() => void)[]>} */
  listeners = new Map();
  /**
   * The keys of the subjects to break on.
   * @type {Set<string>}
   */
  breakpoints = new Set();
  breakOnViolation = true;
  /**
   * The user's word on which subjects get a lane and a plot.
   * @type {Map<string, boolean>}
   */
  watchChoices = new Map();

  /** @param {Run} run */
  constructor(run) {
    this.run = run;
    /** It runs on between frames, so that delays are seen to pass. */
    this.time = run.times[0];
    this.watchedAtFirst = worthWatching(run);
    this.axis = new Axis(this);
  }

  /** @param {Change[]} changes @param {() => void} listener */
  on(changes, listener) {
    for (const change of changes) this.listeners.set(change, [...(this.listeners.get(change) ?? []), listener]);
  }

  /** @param {Change} change */
  tell(change) {
    for (const listener of this.listeners.get(change) ?? []) listener();
  }

  /**
   * Takes another run of the model, and goes to its end.
   * @param {Run} run
   */
  load(run) {
    const goesOn = run.last > this.run.last && this.frame === this.run.last;
    this.run = run;
    this.watchedAtFirst = worthWatching(run);
    this.frame = goesOn ? this.frame : run.last;
    this.time = run.times[this.frame];
    this.axis.reset();
    this.tell("run");
    this.seek(run.last);
  }

  /** @param {number} frame @param {number} [time] one from that frame's up to the next's */
  seek(frame, time) {
    this.previous = this.frame;
    this.frame = Math.max(0, Math.min(this.run.last, frame));
    this.time = Math.max(this.run.times[this.frame], Math.min(time ?? -Infinity, this.run.end));
    this.axis.follow();
    this.tell("cursor");
  }

  /** The time at the cursor: exact on a frame, and rounded between two. */
  get timeText() {
    return this.time === this.run.times[this.frame] ? this.run.timeText(this.frame) : rounded(this.time, 8);
  }

  get selectedNode() {
    return this.run.nodeByKey.get(this.selected ?? "");
  }

  /** @param {number | undefined} node */
  select(node) {
    this.selected = node === undefined ? undefined : this.run.nodes[node].key;
    this.tell("selection");
  }

  /** @param {Subject} subject */
  watches(subject) {
    const key = keyOf(this.run, subject);
    return this.watchChoices.get(key) ?? this.watchedAtFirst.has(key);
  }

  /** @param {Subject} subject */
  toggleWatch(subject) {
    this.watchChoices.set(keyOf(this.run, subject), !this.watches(subject));
    this.tell("watched");
  }

  /** @param {Subject} subject */
  breaksOn(subject) {
    return this.breakpoints.has(keyOf(this.run, subject));
  }

  /** @param {Subject} subject */
  toggleBreakpoint(subject) {
    const key = keyOf(this.run, subject);
    if (!this.breakpoints.delete(key)) this.breakpoints.add(key);
    this.tell("breakpoints");
  }

  toggleHeat() {
    this.heat = !this.heat;
    this.tell("heat");
  }
}

/** @param {number} index @returns {Subject} */
function nodeSubject(index) {
  return { kind: "node", index };
}

/** @param {number} index @returns {Subject} */
function locationSubject(index) {
  return { kind: "location", index };
}

/** @param {Run} run */
function subjectsOf(run) {
  return [...[...run.data.locations.keys()].map(locationSubject), ...[...run.nodes.keys()].map(nodeSubject)];
}

/** @param {Run} run @param {Subject} subject */
function keyOf(run, { kind, index }) {
  return kind === "node" ? `node ${run.nodes[index].key}` : `location ${run.data.locations[index].name}`;
}

/** @param {Run} run @param {Subject} subject */
function nameOf(run, { kind, index }) {
  return (kind === "node" ? run.nodes : run.data.locations)[index].name;
}

/**
 * Variables with few values before those that hold times, and the queues that grow longest.
 * @param {Run} run
 */
function worthWatching(run) {
  const { locations } = run.data;
  const fine = (/** @type {number} */ index) =>
    Number(locations[index].type === "exact" || locations[index].type === "float");
  const variables = [...locations.keys()].sort((a, b) => fine(a) - fine(b)).slice(0, WATCHED_AT_FIRST.locations);
  const length = (/** @type {number} */ place) =>
    run.figuresOf(place)?.mean_length ?? run.figuresOf(place)?.max_length ?? 0;
  const queues = run
    .nodesOf("queue")
    .sort((a, b) => length(b) - length(a))
    .slice(0, WATCHED_AT_FIRST.queues);
  return new Set([...variables.map(locationSubject), ...queues.map(nodeSubject)].map((subject) => keyOf(run, subject)));
}
