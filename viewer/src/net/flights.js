// Tokens that travel along arcs. They are on a canvas of their own, so the net below need not be painted again.

const FLIGHT = { longest: 420, shortest: 220, most: 120, mostFrames: 20 };

/**
 * @typedef {{track: Point[], from: number, to: number, count: number, bound?: Box}} Flight
 * `from` and `to` are times of the display.
 */

class Flights {
  /** @type {Flight[]} */
  flying = [];
  request = 0;
  canvas = html("canvas", { class: "flights", "aria-hidden": "true" });
  still = matchMedia("(prefers-reduced-motion: reduce)");
  colours = { token: "", paper: "" };

  /** @param {Camera} camera @param {() => void} landed */
  constructor(camera, landed) {
    this.camera = camera;
    this.landed = landed;
  }

  /** The tokens that are on their way to each box. */
  get bound() {
    /** @type {Map<Box, number>} */
    const counts = new Map();
    for (const { bound, count } of this.flying) if (bound) counts.set(bound, (counts.get(bound) ?? 0) + count);
    return counts;
  }

  clear() {
    this.flying = [];
  }

  /**
   * Sets off the tokens of the cursor's last move. A leap has none.
   * @param {Drawing} drawing
   * @param {number} speed
   */
  launch(drawing, speed) {
    const { run, frame, previous, playing } = drawing.stage;
    if (frame === previous) return;
    const duration = playing ? FLIGHT.longest / speed : FLIGHT.longest;
    // When steps come faster than tokens land, the places show their counts at once.
    const hurried = duration < FLIGHT.shortest / 2;
    if (!hurried) this.clear();
    if (this.still.matches || (!playing && Math.abs(frame - previous) > FLIGHT.mostFrames)) return;
    const [first, last] = [Math.min(frame, previous) + 1, Math.max(frame, previous)];
    const now = performance.now();
    const times = { from: now, to: now + (hurried ? FLIGHT.shortest : duration) };
    for (
      let step = last;
      step >= first && step > last - FLIGHT.mostFrames && this.flying.length < FLIGHT.most;
      step--
    ) {
      const flights = flightsAt(drawing, run, step, frame < previous, times);
      this.flying.push(
        ...(hurried || first < last ? flights.map((flight) => ({ ...flight, bound: undefined })) : flights),
      );
    }
    if (this.flying.length > 0 && this.request === 0) {
      this.colours = { token: colour("flight"), paper: colour("paper") };
      this.request = requestAnimationFrame(() => this.draw());
    }
  }

  draw() {
    const { canvas, camera } = this;
    const now = performance.now();
    const landing = this.flying.some(({ to, bound }) => bound && to <= now);
    this.flying = this.flying.filter(({ to }) => to > now);
    const [width, height] = [camera.width, camera.height].map((size) => Math.round(size * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    pen.reset();
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, {
      strokeStyle: this.colours.paper,
      lineWidth: 1.5,
      font: `bold 10px ${NET_FONT}`,
      textAlign: "center",
      textBaseline: "middle",
    });
    for (const { track, from, to, count } of this.flying) {
      if (now < from) continue;
      const point = along(track, (now - from) / (to - from));
      const [x, y] = [camera.x + point.x * camera.scale, camera.y + point.y * camera.scale];
      const numbered = count > 1 && camera.scale > 0.5;
      pen.beginPath();
      pen.arc(x, y, numbered ? 9 : Math.max(3.5, 6.5 * camera.scale), 0, 2 * Math.PI);
      pen.fillStyle = this.colours.token;
      pen.fill();
      pen.stroke();
      pen.fillStyle = this.colours.paper;
      if (numbered) pen.fillText(count > 99 ? "∙∙∙" : String(count), x, y + 0.5);
    }
    this.request = this.flying.length > 0 ? requestAnimationFrame(() => this.draw()) : 0;
    if (landing) this.landed();
  }
}

/**
 * Tokens go into whoever takes the step in the first half of the time, and out of it in the second.
 * @param {Drawing} drawing
 * @param {Run} run
 * @param {number} frame
 * @param {boolean} backwards
 * @param {{from: number, to: number}} times
 * @returns {Flight[]}
 */
function flightsAt(drawing, run, frame, backwards, { from, to }) {
  const { moves, frames } = run.data;
  const { boxOf } = drawing.picture;
  const actor = boxOf.get(frames.node[frame]);
  const legs = rowsAt(moves.frame, frame, FLIGHT.most).flatMap((row) => {
    const place = boxOf.get(moves.place[row]);
    const [source, target] = moves.count[row] < 0 ? [place, actor] : [actor, place];
    const link = actor?.links.find((link) => link.from === source && link.to === target);
    const arc = link && drawing.arcs.get(link);
    if (!arc) return [];
    const track = [link.from, ...arc.track, link.to].slice(
      link.from.kind === "group" ? 1 : 0,
      link.to.kind === "group" ? -1 : undefined,
    );
    const arrives = moves.count[row] > 0 !== backwards;
    return [
      {
        track: backwards ? track.reverse() : track,
        count: Math.abs(moves.count[row]),
        bound: arrives ? place : undefined,
      },
    ];
  });
  const halved = legs.some(({ bound }) => bound) && legs.some(({ bound }) => !bound);
  const middle = (from + to) / 2;
  return legs.map((leg) => ({
    ...leg,
    from: halved && leg.bound ? middle : from,
    to: halved && !leg.bound ? middle : to,
  }));
}
