// What the timeline and the plots have in common: the ruler, the cursor's line, and zooming, panning and seeking.

/** The width of the names at the left, which the styles know as `--gutter`, and the margin at the right. */
const TRACK = { gutter: 150, margin: 18 };

class Track {
  width = 0;

  /** @param {Stage} stage @param {Player} player @param {() => void} paint draws what is in sight of the body */
  constructor(stage, player, paint) {
    this.stage = stage;
    this.player = player;
    this.paint = paint;
    this.ruler = html("div", { class: "ticks" });
    this.line = html("div", { class: "cursor-line" });
    this.body = html("div", { class: "track-body" });
    this.unit = button("", () => stage.axis.toggle(), { class: "unit", title: "Measure in time or in steps" });
    this.element = html(
      "div",
      { class: "track" },
      html("div", { class: "ruler" }, this.unit, this.ruler),
      this.body,
      this.line,
    );
    this.element.style.setProperty("--gutter", `${TRACK.gutter}px`);

    this.ruler.addEventListener("pointerdown", (event) => {
      this.seekTo(event);
      followPointer(event, (_dx, _dy, moved) => this.seekTo(moved));
    });
    this.body.addEventListener("pointerdown", (event) => {
      if (event.button !== 0 || this.pixelOf(event) < 0 || this.pixelOf(event) > this.width) return;
      const { from, to } = stage.axis;
      followPointer(
        event,
        (dx) => stage.axis.show(from - (dx * (to - from)) / this.width, to - from),
        (dragged) => dragged || this.seekTo(event),
      );
    });
    this.element.addEventListener("wheel", (event) => this.turnWheel(event), { passive: false });
    this.body.addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => this.draw()).observe(this.element);
    stage.on(["range", "theme"], () => this.draw());
    stage.on(["cursor"], () => this.placeCursor());
  }

  /** @param {MouseEvent} event */
  pixelOf(event) {
    return event.clientX - this.element.getBoundingClientRect().left - TRACK.gutter;
  }

  /** @param {number} pixel */
  positionAt(pixel) {
    const { from, to } = this.stage.axis;
    return from + (pixel / this.width) * (to - from);
  }

  /** @param {number} position */
  pixelAt(position) {
    const { from, to } = this.stage.axis;
    return ((position - from) / (to - from)) * this.width;
  }

  /**
   * A click near a step goes to that step.
   * @param {MouseEvent} event
   */
  seekTo(event) {
    const { axis, run } = this.stage;
    const pixel = Math.max(0, Math.min(this.width, this.pixelOf(event)));
    const near = axis.frameAt(this.positionAt(Math.min(this.width, pixel + 3)));
    const position = this.positionAt(pixel);
    if (axis.byStep || Math.abs(this.pixelAt(axis.at(near)) - pixel) <= 3) this.player.goTo(near);
    else this.player.goTo(near, run.data.discrete ? Math.floor(position) : position);
  }

  /**
   * Over the names, the wheel scrolls as usual.
   * @param {WheelEvent} event
   */
  turnWheel(event) {
    if (this.pixelOf(event) < 0) return;
    event.preventDefault();
    const { axis } = this.stage;
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) axis.show(this.positionAt(event.deltaX), axis.to - axis.from);
    else axis.zoom(wheelFactor(event), this.positionAt(this.pixelOf(event)));
  }

  draw() {
    this.width = Math.max(0, this.element.clientWidth - TRACK.gutter - TRACK.margin);
    if (this.width === 0) return;
    const { axis } = this.stage;
    setText(this.unit, axis.byStep ? "steps ⇄" : "time ⇄");
    fill(
      this.ruler,
      axis.ticks(this.width).map(({ position, label }) => {
        const pixel = this.pixelAt(position);
        return html(
          "span",
          { style: `left:${pixel}px` },
          pixel + textWidth(label, 11) + 4 < this.width + TRACK.margin && label,
        );
      }),
    );
    this.paint();
    this.placeCursor();
  }

  placeCursor() {
    const pixel = this.pixelAt(this.stage.axis.cursor);
    this.line.hidden = !(pixel >= -0.5 && pixel <= this.width + 0.5);
    this.line.style.transform = `translateX(${(TRACK.gutter + pixel).toFixed(1)}px)`;
  }

  tools() {
    const { axis } = this.stage;
    return [
      iconButton("minus", "Zoom out of time (Z)", () => axis.zoom(0.5)),
      iconButton("plus", "Zoom into time (z)", () => axis.zoom(2)),
      iconButton("fit", "Show all of the run (a)", () => axis.showAll()),
    ];
  }
}
