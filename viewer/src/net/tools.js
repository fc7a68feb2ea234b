// The buttons above the net, and the files that they save and load.

/** @param {NetView} view @returns {Child[]} */
function netTools(view) {
  const { stage, camera } = view;
  const heat = button("Heat", () => stage.toggleHeat(), {
    "aria-pressed": "false",
    title: "Colour transitions by utilisation, and places by mean length (h)",
  });
  const scale = html(
    "span",
    { class: "legend", hidden: true },
    "utilisation and mean length: low",
    html("i", { class: "ramp" }),
    "high",
  );
  stage.on(["heat"], () => {
    heat.ariaPressed = String(stage.heat);
    scale.hidden = !stage.heat;
  });
  const picker = html("input", { type: "file", accept: ".json,.layout", hidden: true });
  picker.addEventListener("change", () => loadLayout(view, picker));
  const everyGroup = () => [...stage.run.data.groups.keys()];
  /** @type {[string, () => unknown, boolean][]} */
  const actions = [
    ["Open all groups", () => view.setOpen(everyGroup(), true), stage.run.data.groups.length > 0],
    ["Fold all groups", () => view.setOpen(everyGroup(), false), stage.run.data.groups.length > 0],
    ["Lay out automatically", () => view.rearrange(false), true],
    ["Use the PNML file's positions", () => view.rearrange(true), stage.run.nodes.some(({ position }) => position)],
    ["Save layout", () => saveLayout(view), true],
    ["Load layout…", () => picker.click(), true],
    ["Export as SVG", () => exportNet(view), true],
  ];
  return [
    scale,
    heat,
    view.finder.element,
    iconButton("minus", "Zoom out (-)", () => camera.zoom(1 / 1.3)),
    iconButton("plus", "Zoom in (+)", () => camera.zoom(1.3)),
    iconButton("fit", "Fit the net (0)", () => view.fit()),
    menu(
      "Layout",
      actions.filter(([, , offered]) => offered).map(([text, act]) => [text, act]),
    ),
    picker,
  ];
}

/** @param {NetView} view */
function saveLayout({ stage, drawing, open }) {
  if (drawing)
    download(`${stemOf(stage.run)}.layout.json`, "application/json", layoutText(layoutOf(drawing.picture, open)));
}

/** @param {NetView} view @param {HTMLInputElement} picker */
async function loadLayout(view, picker) {
  const file = picker.files?.[0];
  if (!file) return;
  try {
    view.adopt(parseLayout(await file.text()));
    view.draw();
  } catch (error) {
    toast(`${file.name} cannot be loaded: ${/** @type {Error} */ (error).message}.`);
  }
  // Or choosing the same file again would be no change.
  picker.value = "";
}

/**
 * The file has all the text, however far the camera is.
 * @param {NetView} view
 */
function exportNet(view) {
  const { drawing, stage } = view;
  if (!drawing) return;
  drawing.element.dataset.detail = "all";
  for (const layer of drawing.layers) layer.removeAttribute("transform");
  drawing.show(new Map(), 0.01, true);
  download(`${stemOf(stage.run)}.svg`, "image/svg+xml", svgText(drawing));
  view.aim();
}
