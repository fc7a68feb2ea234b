// The net's tab: what the pointer does in it, folding, and its layouts.

/** Below these scales, first the captions and then the names are too small to read, and are left out. */
const DETAIL = { captions: 0.5, names: 0.3 };

class NetView {
  title = "Net";
  element = html("div", { class: "net-pane" });
  /**
   * The user's arrangement for each choice of open groups.
   * @type {Map<string, Data.Layout>}
   */
  layouts = new Map();
  ownPositions = true;
  /** Whether the user has opened or folded anything. */
  refolded = false;
  /** @type {Drawing | undefined} */
  drawing;

  /**
   * @param {Stage} stage
   * @param {Player} player
   * @param {(option: number) => void} choose answers the question of a run by hand
   */
  constructor(stage, player, choose) {
    this.stage = stage;
    this.choose = choose;
    this.camera = new Camera(this.element, () => this.aim());
    this.flights = new Flights(this.camera, () => stage.playing || this.show());
    this.finder = finder(stage, (node) => this.reveal(node));
    this.open = openAtFirst(stage.run);
    this.element.addEventListener("pointerdown", (event) => this.press(event));
    this.tools = netTools(this);
    this.form = formOf(stage.run);
    const { layout } = stage.run.data;
    if (layout) this.adopt(layout);

    stage.on(["run"], () => this.reload());
    stage.on(["cursor"], () => {
      if (this.drawing && !this.element.hidden) this.flights.launch(this.drawing, player.speed);
      this.show();
    });
    stage.on(["selection", "playing"], () => this.show());
    stage.on(["breakpoints"], () => this.drawing?.markBreakpoints());
    stage.on(["heat"], () => (this.drawing?.heat(), this.show()));
  }

  applies() {
    return this.stage.run.nodes.some(({ kind }) => kind !== "agent");
  }

  shown() {
    if (!this.drawing) this.draw();
    this.show();
  }

  get folding() {
    return JSON.stringify([...this.open].sort());
  }

  /** @param {Data.Layout} [layout] */
  draw(layout = this.layouts.get(this.folding), fit = true) {
    const { stage } = this;
    const picture = pictureOf(stage.run, this.open);
    arrange(stage.run, picture, layout, this.ownPositions);
    this.flights.clear();
    this.drawing = new Drawing(stage, picture);
    this.drawing.markBreakpoints();
    this.drawing.heat();
    fill(this.element, this.drawing.element, this.flights.canvas);
    if (fit) this.fit();
    else this.aim();
  }

  /** A run by hand brings the net again with each step. It stays as it is unless the model has changed. */
  reload() {
    const form = formOf(this.stage.run);
    const same = form === this.form;
    this.form = form;
    if (!same && this.layouts.size === 0 && !this.refolded) this.open = openAtFirst(this.stage.run);
    if (this.drawing)
      this.draw(
        same ? layoutOf(this.drawing.picture, this.open) : undefined,
        !same && this.camera.fitted !== undefined,
      );
  }

  show() {
    if (this.element.hidden) return;
    // A bar that is a few pixels high cannot show a hundredth.
    this.drawing?.show(this.flights.bound, this.camera.scale < DETAIL.captions ? 0.2 : 0.01, !this.stage.playing);
    this.drawing?.mark();
  }

  aim() {
    const { x, y, scale } = this.camera;
    if (!this.drawing) return;
    for (const layer of this.drawing.layers) layer.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
    this.drawing.element.dataset.detail = scale < DETAIL.names ? "shapes" : scale < DETAIL.captions ? "names" : "all";
    this.show();
  }

  fit() {
    if (this.drawing) this.camera.fit(boundsOf(this.drawing.picture));
  }

  /** @param {PointerEvent} event */
  press(event) {
    const { drawing, camera } = this;
    if (!drawing || event.button > 1) return;
    const target = /** @type {Element} */ (event.target).closest(".node, .fold");
    const box = event.button === 0 ? [...drawing.shapes].find(([, { element }]) => element === target)?.[0] : undefined;
    const fence = [...drawing.fences].find(([, { title }]) => title === target)?.[0];
    const { x, y } = box ?? camera;
    /** @param {number} dx @param {number} dy */
    const drag = (dx, dy) => {
      if (!box) return camera.moveTo(x + dx, y + dy);
      moveBox(box, { x: x + dx / camera.scale, y: y + dy / camera.scale });
      drawing.place([box]);
    };
    followPointer(event, drag, (dragged) => {
      if (dragged && box) this.layouts.set(this.folding, layoutOf(drawing.picture, this.open));
      if (dragged) return;
      if (fence) this.setOpen([fence.group], false);
      else if (box?.kind === "group") this.setOpen([box.index], true);
      else this.click(box?.index);
    });
  }

  /**
   * In a run by hand, a click on what is selected and may go next lets it go.
   * @param {number | undefined} node
   */
  click(node) {
    const { stage } = this;
    const question = stage.frame === stage.run.last ? stage.run.data.live?.question : undefined;
    const option =
      question?.kind === "turn" && node === stage.selectedNode
        ? question.options.findIndex((offered) => offered.node === node)
        : -1;
    if (option >= 0) this.choose(option);
    else stage.select(node);
  }

  /** @param {number[]} groups @param {boolean} open */
  setOpen(groups, open) {
    const keys = groups.map((group) => this.stage.run.data.groups[group].key);
    if (keys.every((key) => this.open.has(key) === open)) return;
    for (const key of keys) this.open[open ? "add" : "delete"](key);
    this.refolded = true;
    this.draw();
  }

  /**
   * Folds the innermost open group about a node.
   * @param {number | undefined} node
   */
  fold(node) {
    if (node === undefined) return;
    const path = groupsOf(this.stage.run, node);
    const folded = path.findIndex((group) => !this.open.has(this.stage.run.data.groups[group].key));
    this.setOpen((folded < 0 ? path : path.slice(0, folded)).slice(-1), false);
  }

  /** @param {number} node */
  reveal(node) {
    this.setOpen(groupsOf(this.stage.run, node), true);
    const box = this.drawing?.picture.boxOf.get(node);
    if (box && (this.camera.scale < 0.7 || !this.camera.sees(box)))
      this.camera.centre(box, Math.max(1, this.camera.scale));
    this.stage.select(node);
  }

  /** @param {Data.Layout} layout */
  adopt(layout) {
    if (layout.open) this.open = new Set(layout.open);
    this.layouts.set(this.folding, layout);
  }

  /** @param {boolean} ownPositions whether to use those of a PNML file */
  rearrange(ownPositions) {
    this.ownPositions = ownPositions;
    this.layouts.delete(this.folding);
    this.draw();
  }
}

/**
 * What a drawing depends on.
 * @param {Run} run
 */
function formOf({ nodes, data }) {
  return data.live ? JSON.stringify([nodes.map(({ key, kind }) => [key, kind]), data.arcs]) : "";
}
