// Says in words what happens in a frame.

const MOST_EFFECTS = 8;

/**
 * Who takes the step, and what it does.
 * @param {Run} run
 * @param {number} frame
 * @returns {{actor: string, effects: string[]}}
 */
function narrate(run, frame) {
  if (frame === 0)
    return { actor: run.data.frames.steps[0] > 0 ? "The window starts" : "The run starts", effects: startsAt(run, 0) };
  const { writes, moves, samples, locations, observations } = run.data;
  /** @param {Numbers} frames @param {(row: number) => string} say */
  const said = (frames, say) =>
    rowsAt(frames, frame, MOST_EFFECTS + 1).map((row, index) => (index < MOST_EFFECTS ? say(row) : "…"));
  const moved = rowsAt(moves.frame, frame, Infinity);
  /** @param {number} sign */
  const places = (sign) =>
    moved
      .filter((row) => Math.sign(moves.count[row]) === sign)
      .slice(0, MOST_EFFECTS + 1)
      .map((row, index) =>
        index === MOST_EFFECTS
          ? "…"
          : (Math.abs(moves.count[row]) > 1 ? `${Math.abs(moves.count[row])} × ` : "") + run.labelOf(moves.place[row]),
      )
      .join(", ");
  const [from, to] = [places(-1), places(1)];
  const effects = [
    ...(from && to ? [`${from} → ${to}`] : from ? [`takes from ${from}`] : to ? [`gives to ${to}`] : []),
    ...said(writes.frame, (row) => {
      const { name, type } = locations[writes.location[row]];
      return `${name} := ${writes.value.text(row, type)}`;
    }),
    ...said(
      samples.frame,
      (row) => `observes ${observations[samples.observation[row]]} = ${rounded(samples.value[row], 6)}`,
    ),
    ...startsAt(run, frame),
  ];
  return { actor: actorAt(run, frame), effects: effects.length > 0 ? effects : agentsMovingAt(run, frame) };
}

/**
 * Where agents get to without a step.
 * @param {Run} run
 * @param {number} frame
 */
function agentsMovingAt(run, frame) {
  const { doings } = run.data;
  const nodes = new Set(rowsAt(doings.frame, frame, MOST_EFFECTS).map((row) => doings.node[row]));
  return [...nodes]
    .filter((node) => run.nodes[node].kind === "agent")
    .map((agent) => `${run.nodes[agent].name} ${doingText(run, agent, frame)}`);
}

/** @param {Run} run @param {number} frame */
function actorAt(run, frame) {
  const { frames, writes, locations } = run.data;
  const index = frames.node[frame];
  const node = run.nodes[index];
  if (!node && rowsAt(writes.frame, frame, 1).some((row) => locations[writes.location[row]].input)) return "Input";
  if (!node) return run.timeText(frame) === run.timeText(frame - 1) ? "No step yet" : "Time passes";
  if (isPlace(node)) return `A token times out in ${node.name}`;
  if (node.kind === "agent") return node.name;
  if (nextAbove(run.unfinishedOf(index).sortedEnds(), frame - 1) !== frame) return `${node.name} ends its delay`;
  return `${run.labelOf(index)} ${run.activityAt(index, frame).phase === "interrupted" ? "is interrupted" : "fires"}`;
}

/** @param {Run} run @param {number} frame */
function startsAt(run, frame) {
  const { firings } = run.data;
  const lasting = rowsAt(firings.frame, frame, 10 * MOST_EFFECTS).filter((row) => firings.ended[row] !== frame);
  const names = [...new Set(lasting.map((row) => run.labelOf(firings.transition[row])))];
  const listed = names.slice(0, MOST_EFFECTS + 1).map((name, index) => (index < MOST_EFFECTS ? name : "…"));
  return names.length > 0 ? [`${frame === 0 ? "active" : "then starts"}: ${listed.join(", ")}`] : [];
}

/**
 * What an agent or a transition does, and until when.
 * @param {Run} run
 * @param {number} node
 * @param {number} frame
 */
function doingText(run, node, frame) {
  const doing = run.doingAt(node, frame);
  if (!doing) return "has not had a turn yet";
  const limit = rounded(doing.until, 7);
  if (doing.kind === "delay")
    return `is at “${statementOf(run, doing)}”${Number.isNaN(doing.until) ? "" : ` until ${limit}`}`;
  return Number.isNaN(doing.until) ? doing.text : `${doing.text}, and gives up at ${limit}`;
}

/**
 * On one line.
 * @param {Run} run
 * @param {Data.Status} status
 */
function statementOf(run, { span, text }) {
  return span ? shortened(run.sourceOf(span).replace(/\s+/g, " "), 120) : text;
}

/**
 * How each way for a run to end reads, after "The run".
 * @type {Record<string, string>}
 */
const ENDINGS = {
  quiescent: "came to rest",
  horizon: "reached its horizon",
  steps: "reached its limit of steps",
  halt: "halted",
  violation: "stopped at a violation",
  fault: "stopped at a fault",
};

/** @param {Data.Report} report */
function endingText({ end, time, steps }) {
  return `The run ${ENDINGS[end] ?? `ended (${end})`} at time ${time}, after ${counted(steps, "step")}.`;
}
