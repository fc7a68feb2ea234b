// A run, and what holds at each of its frames.

/** @typedef {"idle" | "active" | "blocked" | "interrupted"} Phase */

const OUTCOME = { fired: 1, interrupted: 2, lost: 3 };

/** @param {Data.RunData} data */
async function unpackRun(data) {
  const [frames, writes, moves, tokens, firings, doings, samples] = await Promise.all([
    unpackTable(data.frames),
    unpackTable(data.writes),
    unpackTable(data.moves),
    unpackTable(data.tokens),
    unpackTable(data.firings),
    unpackTable(data.doings),
    unpackTable(data.samples),
  ]);
  return { ...data, frames, writes, moves, tokens, firings, doings, samples };
}

class Run {
  /** @param {Awaited<ReturnType<typeof unpackRun>>} data */
  constructor(data) {
    const { nodes, frames, writes, moves, tokens, firings, doings, samples } = data;
    this.data = data;
    this.nodes = nodes;
    this.last = frames.length - 1;
    this.times = frames.time.floats;
    this.end = Math.max(data.window.end, this.times[this.last]);
    this.nodeByKey = new Map(nodes.map((node, index) => [node.key, index]));

    this.stepsOf = storiesBy(frames.node, nodes.length);
    this.writesOf = storiesBy(writes.location, data.locations.length, writes.frame);
    this.movesOf = storiesBy(moves.place, nodes.length, moves.frame);
    this.firingsOf = storiesBy(firings.transition, nodes.length, firings.frame);
    this.doingsOf = storiesBy(doings.node, nodes.length, doings.frame);
    this.samplesOf = storiesBy(samples.observation, data.observations.length, samples.frame);
    const tokensOf = storiesBy(tokens.place, nodes.length, tokens.frame);
    this.staysIn = remembered((place) => new Stretches(tokensOf(place), tokens.left));
    this.activeOf = remembered((transition) => new Stretches(this.firingsOf(transition), firings.ripe));
    this.unfinishedOf = remembered((transition) => new Stretches(this.firingsOf(transition), firings.ended));
    /** Where each token's attributes begin. */
    this.attributeStarts = once(() => {
      const widths = nodes.map((node) => (isPlace(node) ? node.attributes.length : 0));
      const starts = new Int32Array(tokens.length + 1);
      for (let row = 0; row < tokens.length; row++) starts[row + 1] = starts[row] + widths[tokens.place[row]];
      return starts;
    });
  }

  /**
   * The positions of the nodes of some kinds.
   * @param {Data.NetNode["kind"][]} kinds
   */
  nodesOf(...kinds) {
    return [...this.nodes.keys()].filter((node) => kinds.includes(this.nodes[node].kind));
  }

  /**
   * What a PNML file calls a node, or else its name.
   * @param {number} node
   */
  labelOf(node) {
    return this.nodes[node].caption || this.nodes[node].name;
  }

  /** @param {number} frame */
  timeText(frame) {
    return this.data.frames.time.text(frame, "exact");
  }

  /**
   * The last frame that is not after a time.
   * @param {number} time
   */
  frameAt(time) {
    return Math.max(0, countUpTo(this.times, time) - 1);
  }

  /**
   * The first and last frames at the instant of a frame.
   * @param {number} frame
   */
  instantOf(frame) {
    const text = this.timeText(frame);
    return {
      first: firstFailing(0, frame, (other) => this.timeText(other) !== text),
      last: firstFailing(frame, this.last + 1, (other) => this.timeText(other) === text) - 1,
    };
  }

  /** @param {number} place @param {number} frame */
  lengthAt(place, frame) {
    return this.data.moves.tokens[this.movesOf(place).rowAt(frame)] ?? 0;
  }

  /**
   * `undefined` for a sparse location that has not been written.
   * @param {number} location
   * @param {number} frame
   */
  valueAt(location, frame) {
    const row = this.writesOf(location).rowAt(frame);
    return row < 0 ? undefined : this.data.writes.value.text(row, this.data.locations[location].type);
  }

  /** @param {number} node @param {number} frame */
  doingAt(node, frame) {
    const { doings, statuses } = this.data;
    const row = this.doingsOf(node).rowAt(frame);
    return row < 0
      ? undefined
      : { ...statuses[doings.status[row]], until: doings.until[row], since: doings.frame[row] };
  }

  /** @param {number} transition @param {number} frame @returns {{phase: Phase, active: number, blocked: number}} */
  activityAt(transition, frame) {
    const active = this.activeOf(transition).countAt(frame);
    const blocked = this.unfinishedOf(transition).countAt(frame) - active;
    if (this.interruptedAt(transition, frame, active)) return { phase: "interrupted", active, blocked };
    if (active > 0) return { phase: "active", active, blocked };
    const status = this.data.statuses[this.data.doings.status[this.doingsOf(transition).rowAt(frame)]];
    return { phase: blocked > 0 || status?.kind === "blocked" ? "blocked" : "idle", active, blocked };
  }

  /**
   * A transition counts as interrupted at that step, and then until it next starts.
   * @param {number} transition
   * @param {number} frame
   * @param {number} active
   */
  interruptedAt(transition, frame, active) {
    const node = this.nodes[transition];
    if (node.kind !== "transition" || node.type !== "I" || node.count > 1) return false;
    const { ended, outcome } = this.data.firings;
    const { rows, frames } = this.firingsOf(transition);
    const row = rows[countUpTo(frames, frame) - 1 - active];
    return outcome[row] === OUTCOME.interrupted && (active === 0 || ended[row] === frame);
  }

  /**
   * When a firing started, and when its delay is to end.
   * @param {number} row
   */
  periodOf(row) {
    const { frame, ripe, since, due } = this.data.firings;
    return {
      since: Number.isNaN(since[row]) ? this.times[frame[row]] : since[row],
      due: Number.isNaN(due[row]) ? this.times[ripe[row]] : due[row],
    };
  }

  /**
   * The share of a firing's delay that is spent at a time.
   * @param {number} row
   * @param {number} time
   */
  shareOf(row, time) {
    const { since, due } = this.periodOf(row);
    return due > since ? Math.min(1, (time - since) / (due - since)) : 1;
  }

  /** @param {number} row of a token @param {number} frame */
  isClaimed(row, frame) {
    const claimed = this.data.tokens.claimed[row];
    return claimed >= 0 && claimed <= frame;
  }

  /**
   * The attributes of a token, as text.
   * @param {number} row
   */
  attributesOf(row) {
    const { place, attributes } = this.data.tokens;
    const start = this.attributeStarts()[row];
    return /** @type {Data.Place} */ (this.nodes[place[row]]).attributes.map(({ type }, index) =>
      attributes.text(start + index, type),
    );
  }

  /**
   * The engine's statistics for a place or a transition.
   * @param {number} index
   * @returns {Record<string, number | null> | undefined}
   */
  figuresOf(index) {
    const node = this.nodes[index];
    const part = isPlace(node) ? this.data.report.places : this.data.report.transitions;
    return node.kind !== "agent" && Object.hasOwn(part, node.name) ? part[node.name] : undefined;
  }

  /** @param {Data.Span} span */
  sourceOf({ file, start, end }) {
    return this.data.files[file].text.slice(start, end);
  }
}

/** @param {Data.NetNode} node @returns {node is Data.Place} */
function isPlace(node) {
  return node.kind === "place" || node.kind === "queue";
}
