// What each lane of the timeline shows, and the series of numbers behind plots.

/**
 * @typedef {object} Look
 * @property {"none" | "active" | "blocked" | "waiting" | "value"} style
 * @property {() => string} text
 * @property {number} level how high it is filled, up to 1
 *
 * @typedef {object} Lane
 * @property {(frame: number) => Look} look
 * @property {ArrayLike<number>[]} changes the frames at which its look may change
 * @property {ArrayLike<number>} steps the frames that get a tick
 * @property {ArrayLike<number>} [interruptions] and those that get a cross
 */

/**
 * The values of a variable or the lengths of a place.
 * @param {Run} run
 * @param {Subject} subject
 */
function seriesOf(run, { kind, index }) {
  const story = kind === "location" ? run.writesOf(index) : run.movesOf(index);
  const numbers = kind === "location" ? run.data.writes.value.floats : run.data.moves.tokens;
  const before = kind === "location" ? NaN : 0;
  const limits = once(() => {
    let [least, most] = [0, 0];
    for (const row of story.rows) {
      if (numbers[row] < least) least = numbers[row];
      if (numbers[row] > most) most = numbers[row];
    }
    return { least, most };
  });
  const exactText = (/** @type {number} */ frame) =>
    kind === "location" ? (run.valueAt(index, frame) ?? "") : String(run.lengthAt(index, frame));
  return {
    story,
    limits,
    /**
     * The number after so many of its changes.
     * @param {number} changes
     */
    after: (changes) => (changes > 0 ? numbers[story.rows[changes - 1]] : before),
    exactText,
    /**
     * A float is rounded, since a text that is cut off would lose its exponent.
     * @param {number} frame
     */
    text(frame) {
      const float =
        kind === "location" && run.data.locations[index].type === "float" ? numbers[story.rowAt(frame)] : NaN;
      return Number.isFinite(float) ? rounded(float, 6) : exactText(frame);
    },
  };
}

/** @param {Stage} stage */
function watchedSubjects(stage) {
  return subjectsOf(stage.run).filter((subject) => stage.watches(subject));
}

/** @param {Run} run @param {Subject} subject @returns {Lane} */
function laneOf(run, subject) {
  if (subject.kind === "location" || isPlace(run.nodes[subject.index])) return valueLane(run, subject);
  return run.nodes[subject.index].kind === "agent" ? agentLane(run, subject.index) : transitionLane(run, subject.index);
}

/** @param {Run} run @param {Subject} subject @returns {Lane} */
function valueLane(run, subject) {
  const { story, limits, after, text } = seriesOf(run, subject);
  const isFlag = subject.kind === "location" && run.data.locations[subject.index].type === "bool";
  return {
    changes: [story.frames],
    steps: [],
    look(frame) {
      const { least, most } = limits();
      const number = after(countUpTo(story.frames, frame));
      return {
        style: Number.isNaN(number) ? "none" : "value",
        text: () => (isFlag ? "" : text(frame)),
        level: (number - least) / (most - least || 1),
      };
    },
  };
}

/** @param {Run} run @param {number} agent @returns {Lane} */
function agentLane(run, agent) {
  return {
    changes: [run.doingsOf(agent).frames],
    steps: run.stepsOf(agent).frames,
    look(frame) {
      const doing = run.doingAt(agent, frame);
      if (!doing || doing.kind === "done") return { style: "none", text: () => (doing ? "done" : ""), level: 0 };
      const text = () => (doing.kind === "wait" ? doing.text : statementOf(run, doing));
      return { style: doing.kind === "wait" ? "waiting" : "active", text, level: 1 };
    },
  };
}

/** @param {Run} run @param {number} transition @returns {Lane} */
function transitionLane(run, transition) {
  const { servers, count, type } = /** @type {Data.Transition} */ (run.nodes[transition]);
  const { rows, frames } = run.firingsOf(transition);
  const { ended, outcome } = run.data.firings;
  const room = Number(servers) * count;
  return {
    changes: [
      frames,
      run.activeOf(transition).sortedEnds(),
      run.unfinishedOf(transition).sortedEnds(),
      run.doingsOf(transition).frames,
    ],
    steps: run.stepsOf(transition).frames,
    interruptions:
      type === "I"
        ? rows
            .filter((row) => outcome[row] === OUTCOME.interrupted)
            .map((row) => ended[row])
            .sort()
        : [],
    look(frame) {
      const { phase, active } = run.activityAt(transition, frame);
      if (active > 0)
        return { style: "active", text: () => (room === 1 ? "" : String(active)), level: room > 0 ? active / room : 1 };
      return { style: phase === "blocked" ? "blocked" : "none", text: () => "", level: 1 };
    },
  };
}
