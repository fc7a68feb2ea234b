// Where the boxes go: by a saved layout, by a PNML file's own positions, or automatically.

const LAYOUT_FORMAT = { format: /** @type {const} */ ("horolog layout"), version: /** @type {const} */ (1) };
const LEGIBLE = { boxes: 80, scale: 0.72 };
/** How far apart near neighbours are put, whatever the unit of a PNML file is. */
const NEIGHBOUR_DISTANCE = 78;

/**
 * @param {Run} run
 * @param {Picture} picture
 * @param {Data.Layout | undefined} layout
 * @param {boolean} ownPositions
 */
function arrange(run, picture, layout, ownPositions) {
  const saved = new Map(Object.entries(layout?.positions ?? {}));
  const complete = picture.boxes.every(({ key }) => saved.has(key));
  if (!complete && !(ownPositions && placeAsInFile(run, picture))) layOut(picture);
  const bends = new Map(layout?.bends?.map(({ from, to, points }) => [linkKey(from, to), points]));
  for (const box of picture.boxes) [box.x, box.y] = saved.get(box.key) ?? [box.x, box.y];
  for (const link of picture.links) {
    if (!saved.has(link.from.key) && !saved.has(link.to.key)) continue;
    link.bends = bends.get(linkKey(link.from.key, link.to.key))?.map(([x, y]) => ({ x, y })) ?? [];
  }
}

/**
 * As much as can be read without zooming: all groups, or else the families alone, or else none.
 * @param {Run} run
 */
function openAtFirst(run) {
  const { groups } = run.data;
  const choices = [groups, groups.filter(({ kind }) => kind === "family")].map(
    (open) => new Set(open.map(({ key }) => key)),
  );
  const legible = (/** @type {Set<string>} */ open) => {
    const picture = pictureOf(run, open);
    if (picture.boxes.length > LEGIBLE.boxes) return false;
    layOut(picture);
    const { width, height } = boundsOf(picture);
    return Math.min(PANE.width / width, PANE.height / height) >= LEGIBLE.scale;
  };
  return (groups.length > 0 && choices.find(legible)) || new Set();
}

/**
 * Some tools write the same position for all nodes, which is no layout.
 * @param {Run} run
 * @param {Picture} picture
 */
function placeAsInFile(run, { boxes }) {
  const positions = boxes.map((box) => (box.kind === "group" ? undefined : run.nodes[box.index].position));
  const points = positions.flatMap((position) => (position ? [{ x: position[0], y: position[1] }] : []));
  if (
    points.length < 0.5 * boxes.length ||
    new Set(points.map(({ x, y }) => `${x} ${y}`)).size < Math.max(2, 0.8 * points.length)
  )
    return false;
  const sample = points.filter((_, index) => index % Math.ceil(points.length / 100) === 0);
  const gaps = sample
    .map((point) => points.reduce((least, other) => Math.min(least, distance(point, other) || Infinity), Infinity))
    .sort((a, b) => a - b);
  const scale = NEIGHBOUR_DISTANCE / gaps[gaps.length >> 2];
  const area = union(points.map(around));
  let unplaced = 0;
  boxes.forEach((box, index) => {
    const position = positions[index];
    // What the file does not place, such as the nodes of another file, goes in a row below.
    if (position) [box.x, box.y] = [position[0] * scale, position[1] * scale];
    else [box.x, box.y] = [area.x * scale + 150 * unplaced++, (area.y + area.height) * scale + 100];
  });
  setApart(boxes);
  return true;
}

/**
 * A box that another would hide goes to the first gap below. WoPeD writes the branches of a choice at one spot.
 * @param {Box[]} boxes
 */
function setApart(boxes) {
  const room = 0.9 * NEIGHBOUR_DISTANCE;
  for (const [, ...hidden] of Map.groupBy(boxes, ({ x, y }) => `${x} ${y}`).values()) {
    for (const box of hidden) {
      const column = boxes.filter(
        (other) => other !== box && Math.abs(other.x - box.x) < radii(other).x + radii(box).x + 8,
      );
      for (const { y } of column.sort((a, b) => a.y - b.y)) if (Math.abs(y - box.y) < room) box.y = y + room;
    }
  }
}

/** @param {Picture} picture @param {Set<string>} open @returns {Data.Layout} */
function layoutOf({ boxes, links }, open) {
  /** @param {Point} point @returns {[number, number]} */
  const pair = ({ x, y }) => [Math.round(x * 10) / 10, Math.round(y * 10) / 10];
  return {
    ...LAYOUT_FORMAT,
    open: [...open].sort(),
    positions: Object.fromEntries(boxes.map((box) => [box.key, pair(box)])),
    bends: links
      .filter(({ bends }) => bends.length > 0)
      .map(({ from, to, bends }) => ({ from: from.key, to: to.key, points: bends.map(pair) })),
  };
}

/**
 * With a line for each node and arc, so that version control shows what moved.
 * @param {Data.Layout} layout
 */
function layoutText({ format, version, open, positions, bends = [] }) {
  const json = JSON.stringify;
  const lines = (/** @type {string[]} */ items) => items.map((item) => `\n    ${item}`).join(",");
  return `{
  "format": ${json(format)},
  "version": ${version},
  "open": ${json(open)},
  "positions": {${lines(Object.entries(positions).map(([key, position]) => `${json(key)}: ${json(position)}`))}
  },
  "bends": [${lines(bends.map((bend) => json(bend)))}
  ]
}
`;
}

/**
 * Throws an error that says what is wrong.
 * @param {string} text
 * @returns {Data.Layout}
 */
function parseLayout(text) {
  const layout = JSON.parse(text);
  if (layout?.format !== LAYOUT_FORMAT.format) throw new Error("it is not a Horolog layout");
  if (layout.version !== LAYOUT_FORMAT.version)
    throw new Error(`it has version ${layout.version}, and this page reads version ${LAYOUT_FORMAT.version}`);
  /** @param {unknown} list @param {(item: any) => boolean} fits */
  const all = (list, fits) => Array.isArray(list) && list.every(fits);
  const isText = (/** @type {unknown} */ item) => typeof item === "string";
  const isPair = (/** @type {any} */ item) => all(item, Number.isFinite) && item.length === 2;
  if (typeof layout.positions !== "object" || !all(Object.values(layout.positions ?? [0]), isPair))
    throw new Error("`positions` must give two numbers for each key");
  if (!all(layout.open ?? [], isText)) throw new Error("`open` must be a list of keys");
  if (!all(layout.bends ?? [], (bend) => isText(bend?.from) && isText(bend.to) && all(bend.points, isPair)))
    throw new Error("each of `bends` must have `from`, `to` and `points`");
  return layout;
}
