// The SVG of a picture, and its state at the cursor.

// A browser paints all of an SVG element again for any change in it. So the boxes are dealt out to several, and while
// the run plays these are brought up to date in turn. That bounds the work for one picture, whatever the net's size.
const BOXES_A_SHEET = 40;
const SHEETS_A_PICTURE = 2;
const MOST_SHEETS = 100;

class Drawing {
  /** @param {Stage} stage @param {Picture} picture */
  constructor(stage, picture) {
    const { run } = stage;
    this.stage = stage;
    this.picture = picture;
    this.shapes = new Map(picture.boxes.map((box) => [box, shapeOf(run, box)]));
    this.arcs = new Map(
      picture.links.map((link) => {
        const [line, head, label] = [
          svg("path", { class: "line" }),
          svg("path", { class: "head" }),
          link.label ? svg("text", {}, link.label) : undefined,
        ];
        return [
          link,
          {
            line,
            head,
            label,
            track: /** @type {Point[]} */ ([]),
            element: svg("g", { class: link.varies ? "arc varies" : "arc" }, line, head, label),
          },
        ];
      }),
    );
    this.fences = new Map(
      picture.fences.map((fence) => {
        const { name } = run.data.groups[fence.group];
        const title = svg(
          "text",
          { class: "fold", "data-name": name },
          `${shortened(name, 40)} ⊟`,
          svg("title", {}, "Click to fold"),
        );
        return [fence, { area: svg("rect", { rx: 10 }), title }];
      }),
    );
    const fences = [...this.fences.values()];
    const size = Math.max(BOXES_A_SHEET, Math.ceil(picture.boxes.length / MOST_SHEETS));
    /** Each with the frame that it was last read at. */
    this.sheets = Array.from({ length: Math.ceil(picture.boxes.length / size) }, (_, index) => ({
      boxes: picture.boxes.slice(index * size, (index + 1) * size),
      frame: -1,
      readings: /** @type {ReturnType<typeof readBox>[]} */ ([]),
    }));
    this.turn = 0;
    /** From the bottom up. */
    this.layers = [
      svg(
        "g",
        {},
        svg(
          "g",
          { class: "fences" },
          fences.map(({ area }) => area),
        ),
        Array.from(this.arcs.values(), ({ element }) => element),
      ),
      ...this.sheets.map(({ boxes }) =>
        svg(
          "g",
          {},
          boxes.map((box) => this.shapes.get(box)?.element),
        ),
      ),
      svg(
        "g",
        {},
        fences.map(({ title }) => title),
      ),
    ];
    this.element = html(
      "div",
      { class: "net", role: "img", "aria-label": "The net" },
      this.layers.map((layer) => svg("svg", {}, layer)),
    );
    /** @type {Map<Box, string>} */
    this.heatCaptions = new Map();
    /** @type {Element[]} */
    this.marked = [];
    this.place(picture.boxes);
  }

  /**
   * Puts boxes, and their arcs and fences, where the picture says.
   * @param {Box[]} boxes
   */
  place(boxes) {
    for (const box of boxes)
      this.shapes.get(box)?.element.setAttribute("transform", `translate(${box.x.toFixed(1)} ${box.y.toFixed(1)})`);
    for (const link of new Set(boxes.flatMap((box) => box.links))) {
      const arc = this.arcs.get(link);
      if (!arc) continue;
      const { path, head, track } = curveOf(link);
      arc.track = track;
      arc.line.setAttribute("d", path);
      arc.head.setAttribute("d", head);
      if (!arc.label) continue;
      const { x, y } = labelSpot(link, track);
      build(arc.label, { x: x.toFixed(1), y: (y + 4).toFixed(1) }, []);
    }
    for (const [fence, { area, title }] of this.fences) {
      const rectangle = fenceArea(fence);
      build(area, rectangle, []);
      build(title, { x: rectangle.x + 12, y: rectangle.y + 4 }, []);
    }
  }

  /**
   * @param {Map<Box, number>} inFlight the tokens that have not been seen to arrive yet
   * @param {number} grain the least change of a share that shows
   * @param {boolean} whole or only the sheets whose turn it is
   */
  show(inFlight, grain, whole) {
    const { run, frame, time, heat } = this.stage;
    for (let left = Math.min(this.sheets.length, whole ? Infinity : SHEETS_A_PICTURE); left > 0; left--) {
      const sheet = this.sheets[this.turn++ % this.sheets.length];
      if (sheet.frame !== frame)
        Object.assign(sheet, { frame, readings: sheet.boxes.map((box) => readBox(run, box, frame)) });
      sheet.boxes.forEach((box, index) => {
        const { phase, caption, tokens, firing } = sheet.readings[index];
        const share = firing === undefined ? 0 : Math.floor(run.shareOf(firing, time) / grain + 1e-9) * grain;
        const state = firing === undefined ? caption : caption + percent(share);
        const shown = heat ? (this.heatCaptions.get(box) ?? "") : state;
        this.shapes
          .get(box)
          ?.show({ phase, caption: shown, tokens: Math.max(0, tokens - (inFlight.get(box) ?? 0)), share });
      });
    }
  }

  /** Marks the selection with its arcs, whoever takes the step, and what may go next in a run by hand. */
  mark() {
    const { run, frame, selectedNode = -1 } = this.stage;
    const { boxOf } = this.picture;
    const question = frame === run.last ? run.data.live?.question : undefined;
    const offered = question?.kind === "turn" ? question.options.map(({ node }) => node ?? -1) : [];
    const shapeAt = (/** @type {number} */ node) => this.shapes.get(/** @type {Box} */ (boxOf.get(node)))?.element;
    /** @type {[string, (Element | undefined)[]][]} */
    const marks = [
      ["stepping", [shapeAt(run.data.frames.node[frame])]],
      ["offered", offered.map(shapeAt)],
      [
        "selected",
        [shapeAt(selectedNode), ...(boxOf.get(selectedNode)?.links ?? []).map((link) => this.arcs.get(link)?.element)],
      ],
    ];
    const wanted = new Map(
      marks.flatMap(([mark, elements]) =>
        elements.flatMap((element) => (element ? [/** @type {const} */ ([element, mark])] : [])),
      ),
    );
    for (const element of this.marked) if (!wanted.has(element)) element.removeAttribute("data-mark");
    for (const [element, mark] of wanted) setAttribute(element, "data-mark", mark);
    this.marked = [...wanted.keys()];
  }

  markBreakpoints() {
    const { stage } = this;
    for (const [box, { element }] of this.shapes) {
      element.classList.toggle(
        "breaks",
        stage.breakpoints.size > 0 && box.members.some((node) => stage.breaksOn(nodeSubject(node))),
      );
    }
  }

  /** A folded box is as hot as its busiest transition, or else its longest place. */
  heat() {
    const { run } = this.stage;
    const heats = this.stage.heat ? heatOf(run) : new Map();
    this.element.classList.toggle("heated", this.stage.heat);
    this.heatCaptions.clear();
    for (const [box, { element }] of this.stage.heat ? this.shapes : []) {
      const transitions = box.members.filter((node) => run.nodes[node].kind === "transition");
      const hottest = (transitions.length > 0 ? transitions : box.members)
        .flatMap((node) => heats.get(node) ?? [])
        .reduce((most, next) => (next.heat > most.heat ? next : most), { heat: 0, text: "" });
      element.style.setProperty("--heat", String(hottest.heat));
      if (hottest.heat >= 0.005)
        this.heatCaptions.set(box, box.kind === "group" ? `up to ${hottest.text}` : hottest.text);
    }
  }
}
