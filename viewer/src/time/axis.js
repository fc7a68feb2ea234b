// The stretch of the run that the timeline and the plots show. It is measured in time, or in frames.

const STEPS_IN_VIEW = 70;

class Axis {
  /** Gives each step the same width, which sets apart those of one instant. */
  byStep = false;
  /**
   * What the user chose for that, if anything.
   * @type {boolean | undefined}
   */
  chosen;
  from = 0;
  to = 1;

  /** @param {Stage} stage */
  constructor(stage) {
    this.stage = stage;
    this.reset();
  }

  /** Shows few enough steps for each to be told apart. */
  reset() {
    const { run } = this.stage;
    this.byStep = this.chosen ?? run.end === run.times[0];
    this.from = this.start;
    this.to =
      this.start +
      (this.end - this.start) * Math.min(1, (STEPS_IN_VIEW * Math.max(1, run.nodes.length / 10)) / run.last);
  }

  toggle() {
    this.chosen = !this.byStep;
    this.reset();
    this.follow();
    this.stage.tell("range");
  }

  get start() {
    return this.at(0);
  }

  get end() {
    const { run } = this.stage;
    return this.byStep ? run.last + 1 : run.end > run.times[0] ? run.end : run.end + 1;
  }

  get cursor() {
    return this.byStep ? this.stage.frame : this.stage.time;
  }

  /**
   * Where a frame is. Any past the last is at the end.
   * @param {number} frame
   * @returns {number}
   */
  at(frame) {
    const { run } = this.stage;
    return frame > run.last ? this.end : this.byStep ? frame : run.times[frame];
  }

  /** @param {number} position */
  frameAt(position) {
    const { run } = this.stage;
    return this.byStep ? Math.max(0, Math.min(run.last, Math.floor(position))) : run.frameAt(position);
  }

  /** @param {number} from @param {number} width */
  show(from, width) {
    const kept = Math.min(width, this.end - this.start);
    this.from = Math.max(this.start, Math.min(from, this.end - kept));
    this.to = this.from + kept;
    this.stage.tell("range");
  }

  showAll() {
    this.show(this.start, Infinity);
  }

  /** @param {number} factor @param {number} about the position that stays still */
  zoom(factor, about = Math.max(this.from, Math.min(this.to, this.cursor))) {
    const narrowest = this.byStep ? 4 : Math.max(Math.abs(about) * 1e-11, (this.end - this.start) * 1e-12);
    const width = Math.max(narrowest, (this.to - this.from) / factor);
    this.show(about - ((about - this.from) * width) / (this.to - this.from), width);
  }

  /** Turns the page if the cursor has left it. */
  follow() {
    const width = this.to - this.from;
    const slack = width * 1e-9;
    if (this.cursor > this.to + slack) this.show(this.cursor - width * (this.stage.playing ? 0.1 : 0.5), width);
    else if (this.cursor < this.from - slack) this.show(this.cursor - width / 2, width);
  }

  /**
   * Round positions, with their labels.
   * @param {number} pixels
   */
  ticks(pixels) {
    const { steps } = this.stage.run.data.frames;
    const [from, to] = [this.from, this.to].map((position) => (this.byStep ? steps[this.frameAt(position)] : position));
    const step = Math.max(
      this.byStep || this.stage.run.data.discrete ? 1 : 0,
      roundStep(((to - from) * 90) / pixels) || 0,
    );
    const first = Math.ceil(from / step);
    const round = Array.from(
      { length: Math.max(0, Math.floor(to / step) - first + 1) },
      (_, index) => (first + index) * step,
    );
    if (!this.byStep) return round.map((position) => ({ position, label: rounded(position, 14) }));
    // Some frames have no step and some have several, so round steps are not evenly spread.
    let free = this.from;
    return round.flatMap((count) => {
      const position = countUpTo(steps, count - 1);
      if (position < free) return [];
      free = position + ((this.to - this.from) * 60) / pixels;
      return { position, label: String(steps[position]) };
    });
  }
}
