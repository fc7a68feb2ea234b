// Bends a layout that is too long for its pane into rows, which run to and fro.

const TURN_GAP = 12;
const MOST_TURNING_ARCS = 3;

/** @param {Picture} picture */
function wrap(picture) {
  const whole = boundsOf(picture);
  const pitch = whole.height + 16;
  // A layout that is little wider than the pane is still easy to read.
  if (whole.width < 1.3 * PANE.width) return;
  const cuts = chooseCuts(picture, whole, Math.round(Math.sqrt(((whole.width / pitch) * PANE.height) / PANE.width)));
  if (cuts.length === 0) return;

  const starts = [whole.x, ...cuts];
  const origins = [0];
  for (let row = 1; row < starts.length; row++) {
    origins.push(origins[row - 1] + (row % 2 ? 1 : -1) * (starts[row] - starts[row - 1]));
  }
  const rowOf = (/** @type {Point} */ point) => cuts.findLastIndex((cut) => cut < point.x) + 1;
  // Every other row is turned half round, so that the arcs at a turn nest and do not cross.
  /** @param {Point} point @param {number} row */
  const moved = ({ x, y }, row) => ({
    x: origins[row] + (row % 2 ? -1 : 1) * (x - starts[row]),
    y: row * pitch + (row % 2 ? whole.y + whole.height - y : y - whole.y),
  });
  for (const link of picture.links) {
    const points = [link.from, ...link.bends, link.to];
    link.bends = points.slice(1).flatMap((to, index) => {
      const bends = [];
      const from = points[index];
      const onward = rowOf(to) > rowOf(from) ? 1 : -1;
      for (let row = rowOf(from); row !== rowOf(to); row += onward) {
        const upper = Math.min(row, row + onward);
        const at = { x: cuts[upper], y: (from.y + to.y) / 2 };
        const [a, b] = [moved(at, row), moved(at, row + onward)];
        const x = a.x + (upper % 2 ? -1 : 1) * (TURN_GAP + Math.abs(a.y - b.y) / 12);
        bends.push({ x, y: a.y }, { x, y: b.y });
      }
      return to === link.to ? bends : [...bends, moved(to, rowOf(to))];
    });
  }
  for (const box of picture.boxes) Object.assign(box, moved(box, rowOf(box)));
}

/**
 * Gaps between layers that few arcs cross, at about equal distances.
 * @param {Picture} picture
 * @param {Rectangle} whole
 * @param {number} rows
 */
function chooseCuts(picture, whole, rows) {
  const solids = [...picture.boxes.map(areaOf), ...picture.fences.map(fenceArea)].sort((a, b) => a.x - b.x);
  const gaps = [];
  let reach = Infinity;
  for (const solid of solids) {
    if (solid.x > reach) gaps.push((reach + solid.x) / 2);
    reach = reach === Infinity ? solid.x + solid.width : Math.max(reach, solid.x + solid.width);
  }
  const crossing = (/** @type {number} */ x) => picture.links.filter(({ from, to }) => from.x < x !== to.x < x).length;
  const length = whole.width / rows;
  const cuts = [];
  for (let row = 1; row < rows; row++) {
    const off = (/** @type {number} */ x) => Math.abs(x - whole.x - row * length);
    const near = gaps.filter((x) => off(x) < length / 3).sort((a, b) => off(a) - off(b));
    const cut = near.find((x) => crossing(x) <= MOST_TURNING_ARCS);
    if (cut !== undefined) cuts.push(cut);
  }
  return cuts;
}
