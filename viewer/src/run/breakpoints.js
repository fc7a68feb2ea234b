// The frames at which playing stops.

/** @typedef {{reason: string, frames: ArrayLike<number>}} Breakpoint */

/**
 * What it means to break on a subject.
 * @param {Run} run
 * @param {Subject} subject
 */
function breakText(run, subject) {
  const kind = subject.kind === "node" ? run.nodes[subject.index].kind : "location";
  const verbs = {
    location: "changes",
    place: "gains or loses a token",
    queue: "gains or loses a token",
    transition: "fires",
    agent: "takes a step",
  };
  return `${nameOf(run, subject)} ${verbs[kind]}`;
}

/** @param {Run} run @param {Subject} subject @returns {ArrayLike<number>} */
function breakFrames(run, { kind, index }) {
  if (kind === "location") return run.writesOf(index).frames;
  if (isPlace(run.nodes[index])) return run.movesOf(index).frames;
  if (run.nodes[index].kind === "agent") return run.stepsOf(index).frames;
  const { ended, outcome } = run.data.firings;
  const fired = run.firingsOf(index).rows.filter((row) => ended[row] >= 0 && outcome[row] !== OUTCOME.lost);
  return fired.map((row) => ended[row]).sort();
}

/** @param {Stage} stage @returns {Breakpoint[]} */
function breakpointsOf(stage) {
  const { run } = stage;
  const violations = run.data.requirements.flatMap(({ name, frame }) =>
    frame === null ? [] : [{ reason: `${name} is violated`, frames: [frame] }],
  );
  const chosen = stage.breakpoints.size > 0 ? subjectsOf(run).filter((subject) => stage.breaksOn(subject)) : [];
  return [
    ...(stage.breakOnViolation ? violations : []),
    ...chosen.map((subject) => ({ reason: breakText(run, subject), frames: breakFrames(run, subject) })),
  ];
}

/**
 * The nearest break after a frame, or before it. Frame 0 has starting values, which are no changes.
 * @param {Breakpoint[]} breakpoints
 * @param {number} from
 * @param {1 | -1} direction
 */
function nextBreak(breakpoints, from, direction) {
  const hits = breakpoints.map(({ reason, frames }) => ({
    reason,
    frame: frames[direction > 0 ? countUpTo(frames, from) : countUpTo(frames, from - 1) - 1],
  }));
  return hits
    .filter(({ frame }) => frame > 0)
    .sort((a, b) => direction * (a.frame - b.frame))
    .at(0);
}
