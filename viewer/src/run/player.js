// Moves the cursor: by steps, instants and breakpoints, and by playing.

const SPEEDS = [0.25, 0.5, 1, 2, 4, 10, 30, 100, 1000, 10_000];
/** Milliseconds at speed 1: to show a step, to pass the mean gap between two, and to pass the longest. */
const PACE = { step: 450, meanGap: 450, longestGap: 2000 };

class Player {
  speed = 1;
  /** How long the present frame has been shown, at speed 1. */
  spent = 0;
  request = 0;

  /** @param {Stage} stage */
  constructor(stage) {
    this.stage = stage;
    this.breakpoints = breakpointsOf(stage);
    stage.on(["run", "breakpoints"], () => (this.breakpoints = breakpointsOf(stage)));
  }

  /** @param {number} frame @param {number} [time] */
  goTo(frame, time) {
    this.pause();
    this.stage.seek(frame, time);
  }

  /** @param {1 | -1} direction */
  step(direction) {
    this.goTo(this.stage.frame + direction);
  }

  /**
   * Goes to where all the steps of the next instant, or the last, are done.
   * @param {1 | -1} direction
   */
  instant(direction) {
    const { run, frame, time } = this.stage;
    if (direction > 0) this.goTo(run.instantOf(Math.min(run.last, frame + 1)).last);
    else this.goTo(time > run.times[frame] ? frame : run.instantOf(frame).first - 1);
  }

  /** @param {1 | -1} direction */
  toBreak(direction) {
    const hit = nextBreak(this.breakpoints, this.stage.frame, direction);
    if (hit) this.goTo(hit.frame);
    toast(hit ? `Break: ${hit.reason}.` : `No breakpoint is met ${direction > 0 ? "after" : "before"} this step.`);
  }

  /**
   * Goes to where all the steps at a time are done.
   * @param {string} typed such as "2.5", "1/3" or "5+eps"
   */
  toTime(typed) {
    const { run } = this.stage;
    const text = typed.replace(/\s/g, "").replace("ε", "eps");
    const time = numberOf(text);
    if (!Number.isFinite(time)) return toast(`“${typed}” is not a time. Write one as 2.5, 1/3 or 5+eps.`);
    if (time < run.times[0] || time > run.end)
      toast(`This page holds the times from ${run.timeText(0)} to ${rounded(run.end, 12)}.`);
    // 5 and 5+ε are one float, so their texts tell them apart.
    const later = (/** @type {number} */ frame) =>
      run.times[frame] === time && epsilonsOf(run.timeText(frame)) > epsilonsOf(text);
    this.goTo(firstFailing(0, run.frameAt(time) + 1, (frame) => !later(frame)) - 1, time);
  }

  /** @param {number} speed */
  setSpeed(speed) {
    this.speed = speed;
    this.stage.tell("playing");
  }

  /** @param {1 | -1} direction */
  shiftSpeed(direction) {
    this.setSpeed(SPEEDS[SPEEDS.indexOf(this.speed) + direction] ?? this.speed);
  }

  toggle() {
    if (this.stage.playing) this.pause();
    else this.play();
  }

  pause() {
    if (!this.stage.playing) return;
    cancelAnimationFrame(this.request);
    this.stage.playing = false;
    this.stage.tell("playing");
  }

  play() {
    const { stage } = this;
    if (stage.frame === stage.run.last) stage.seek(0);
    const { from, to, pace } = this.gapAfter(stage.frame);
    this.spent = PACE.step + (to > from ? (pace * (stage.time - from)) / (to - from) : 0);
    stage.playing = true;
    stage.tell("playing");
    let before = performance.now();
    const tick = () => {
      const now = performance.now();
      this.request = requestAnimationFrame(tick);
      // A tab that was hidden goes on from where it was.
      this.advance(Math.min(now - before, 200) * this.speed);
      before = now;
    };
    this.request = requestAnimationFrame(tick);
  }

  /**
   * The times between a frame and the next, and how long they take to play.
   * @param {number} frame
   */
  gapAfter(frame) {
    const { times, last, end } = this.stage.run;
    const [from, to] = [times[frame], frame < last ? times[frame + 1] : end];
    return {
      from,
      to,
      pace: to > from ? Math.min(PACE.longestGap, (PACE.meanGap * (to - from) * last) / (end - times[0])) : 0,
    };
  }

  /** @param {number} milliseconds */
  advance(milliseconds) {
    const { stage } = this;
    const hit = nextBreak(this.breakpoints, stage.frame, 1);
    let frame = stage.frame;
    let gap = this.gapAfter(frame);
    for (this.spent += milliseconds; this.spent >= PACE.step + gap.pace; gap = this.gapAfter(frame)) {
      if (frame === stage.run.last) return this.goTo(frame, stage.run.end);
      this.spent -= PACE.step + gap.pace;
      if (++frame === hit?.frame) {
        this.goTo(frame);
        return toast(`Break: ${hit.reason}.`);
      }
    }
    const passed = this.spent > PACE.step ? (this.spent - PACE.step) / gap.pace : 0;
    const time = gap.from + passed * (gap.to - gap.from);
    stage.seek(frame, stage.run.data.discrete ? Math.floor(time) : time);
  }
}
