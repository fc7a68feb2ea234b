// Paints lanes on a canvas.

class LanePainter {
  /** @param {HTMLCanvasElement} canvas @param {Track} track */
  constructor(canvas, track) {
    this.track = track;
    this.axis = track.stage.axis;
    this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.font = `11px ${NET_FONT}`;
    this.pen.textBaseline = "middle";
    this.colours = Object.fromEntries(
      ["text", "muted", "line", "bad", "active-soft", "value-soft", "value", "blocked"].map((name) => [
        name,
        colour(name),
      ]),
    );
    const tile = html("canvas", { width: 6, height: 6 });
    const hatch = /** @type {CanvasRenderingContext2D} */ (tile.getContext("2d"));
    hatch.strokeStyle = this.colours.blocked;
    hatch.stroke(new Path2D("M-1 7 7-1"));
    this.hatching = /** @type {CanvasPattern} */ (this.pen.createPattern(tile, "repeat"));
  }

  /**
   * @param {string | CanvasPattern} style
   * @param {number} x
   * @param {number} y
   * @param {number} width
   * @param {number} height
   */
  block(style, x, y, width, height) {
    this.pen.fillStyle = style;
    this.pen.fillRect(x, y, width, height);
  }

  /** @param {Lane} lane @param {number} top */
  lane(lane, top) {
    const { track, axis } = this;
    this.block(this.colours.line, 0, top + LANE_HEIGHT - 1, track.width, 1);
    const end = Math.min(track.width, Math.round(track.pixelAt(axis.byStep ? axis.end : track.stage.run.end)));
    for (let left = 0; left < end;) {
      const frame = axis.frameAt(track.positionAt(left + 0.5));
      const next = Math.min(...lane.changes.map((frames) => nextAbove(frames, frame)));
      const right = Math.max(left + 1, Math.min(end, Math.round(track.pixelAt(axis.at(next)))));
      this.stretch(lane.look(frame), left, right - left, top);
      left = right;
    }
    this.marks(lane.steps, 1, (x, crowded) =>
      this.block(this.colours[crowded ? "muted" : "text"], x, top + (crowded ? 18 : 2), 1, crowded ? 2 : 17),
    );
    this.pen.strokeStyle = this.colours.bad;
    this.pen.lineWidth = 1.8;
    this.marks(lane.interruptions ?? [], 9, (x) => this.pen.stroke(new Path2D(`M${x - 3} ${top + 7}l7 7m0-7l-7 7`)));
  }

  /**
   * @param {Look} look
   * @param {number} x
   * @param {number} width
   * @param {number} top
   */
  stretch({ style, text, level }, x, width, top) {
    const { pen, colours } = this;
    const [floor, height] = [top + LANE_HEIGHT - 4, LANE_HEIGHT - 7];
    const filled = Math.max(1, Math.round(height * Math.min(1, level)));
    const label = width > 11 ? this.fitted(text(), width - 6) : "";
    if (style === "active") this.block(colours["active-soft"], x, floor - filled, width, filled);
    if (style === "blocked") this.block(this.hatching, x, floor - height, width, height);
    if (style === "waiting") this.block(colours.muted, x, floor - 1, width, 1);
    if (style === "value") {
      this.block(colours["value-soft"], x, floor - filled, width, filled);
      // The edge would strike through a text that is half way up.
      const crosses = label && filled > 2 && filled < height;
      this.block(colours.value, x, floor - (crosses ? 1 : filled), width, 1);
      if (label) this.block(colours.value, x, floor - height, 1, height);
    }
    if (!label) return;
    pen.fillStyle = colours[style === "none" || style === "waiting" ? "muted" : "text"];
    pen.fillText(label, x + 4, top + LANE_HEIGHT / 2);
  }

  /**
   * As much of a text as fits, or none if that would say too little.
   * @param {string} text
   * @param {number} width
   */
  fitted(text, width) {
    const needed = this.pen.measureText(text).width;
    if (needed <= width) return text;
    const letters = Math.floor((text.length * width) / needed) - 1;
    return letters > 5 ? shortened(text, letters) : "";
  }

  /**
   * Marks frames, at least `apart` pixels apart.
   * @param {ArrayLike<number>} frames
   * @param {number} apart
   * @param {(x: number, crowded: boolean) => void} mark
   */
  marks(frames, apart, mark) {
    const { track, axis } = this;
    const from = (/** @type {number} */ position) =>
      firstFailing(0, frames.length, (index) => axis.at(frames[index]) < position);
    const crowded = from(axis.to) - from(axis.from) > track.width / 3;
    for (let index = from(axis.from); index < frames.length && axis.at(frames[index]) <= axis.to;) {
      const x = Math.round(track.pixelAt(axis.at(frames[index])));
      mark(Math.min(x, track.width - 1), crowded);
      index = Math.max(index + 1, from(track.positionAt(x + apart - 0.5)));
    }
  }
}
