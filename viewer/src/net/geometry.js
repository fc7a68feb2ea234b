// The sizes of shapes, and the curves between them.

/** @typedef {{x: number, y: number}} Point */
/** @typedef {{x: number, y: number, width: number, height: number}} Rectangle */

const NET_FONT = "system-ui, -apple-system, 'Segoe UI', Roboto, sans-serif";
const LABEL_SIZE = 13;
const CAPTION_HEIGHT = 18;
const FENCE_MARGIN = { side: 10, top: 10, bottom: 4, title: 12 };

const ruler = /** @type {CanvasRenderingContext2D} */ (html("canvas").getContext("2d"));
ruler.font = `${LABEL_SIZE}px ${NET_FONT}`;

/** @param {string} text @param {number} size */
function textWidth(text, size) {
  return Math.ceil((ruler.measureText(text).width * size) / LABEL_SIZE);
}

/**
 * Half the width and half the height of a box's shape.
 * @param {Pick<Box, "kind" | "labelWidth">} box
 * @returns {Point}
 */
function radii(box) {
  switch (box.kind) {
    case "place":
      return { x: 16, y: 16 };
    case "queue":
      return { x: 26, y: 16 };
    case "transition":
      return { x: 9, y: 21 };
    case "agent":
      return { x: Math.max(36, box.labelWidth / 2 + 14), y: 21 };
    case "group":
      return { x: Math.max(68, box.labelWidth / 2 + 24), y: 23 };
  }
}

/**
 * The room that a box takes with its name below and its state above.
 * @param {Box} box
 */
function footprint(box) {
  const { x, y } = radii(box);
  return {
    width: Math.max(2 * x + 6, box.labelWidth, box.kind === "transition" ? 36 : 0),
    height: 2 * (y + (box.kind === "group" || box.kind === "agent" ? 8 : CAPTION_HEIGHT)),
  };
}

/** @param {Box} box @returns {Rectangle} */
function areaOf(box) {
  const { width, height } = footprint(box);
  return { x: box.x - width / 2, y: box.y - height / 2, width, height };
}

/** @param {Rectangle[]} rectangles @returns {Rectangle} */
function union(rectangles) {
  if (rectangles.length === 0) return { x: 0, y: 0, width: 1, height: 1 };
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const { x, y, width, height } of rectangles) {
    [left, top, right, bottom] = [
      Math.min(left, x),
      Math.min(top, y),
      Math.max(right, x + width),
      Math.max(bottom, y + height),
    ];
  }
  return { x: left, y: top, width: right - left, height: bottom - top };
}

/** @param {Point} point @returns {Rectangle} */
function around({ x, y }) {
  return { x: x - 4, y: y - 4, width: 8, height: 8 };
}

/** @param {Fence} fence @returns {Rectangle} */
function fenceArea(fence) {
  const { x, y, width, height } = union([
    ...fence.boxes.map(areaOf),
    ...fence.fences.map(titledArea),
    ...fence.links.flatMap((link) => link.bends.map(around)),
  ]);
  const { side, top, bottom } = FENCE_MARGIN;
  return { x: x - side, y: y - top, width: width + 2 * side, height: height + top + bottom };
}

/**
 * With the name that stands on its upper edge.
 * @param {Fence} fence
 * @returns {Rectangle}
 */
function titledArea(fence) {
  const area = fenceArea(fence);
  return { ...area, y: area.y - FENCE_MARGIN.title, height: area.height + FENCE_MARGIN.title };
}

/** @param {Picture} picture */
function boundsOf({ boxes, links, fences }) {
  return union([...boxes.map(areaOf), ...fences.map(titledArea), ...links.flatMap((link) => link.bends.map(around))]);
}

/**
 * Where the line from a box's middle towards a point leaves its shape.
 * @param {Box} box
 * @param {Point} towards
 * @returns {Point}
 */
function rimOf(box, towards) {
  const { x, y } = radii(box);
  const [dx, dy] = [towards.x - box.x, towards.y - box.y];
  if (dx === 0 && dy === 0) return { x: box.x + x, y: box.y };
  if (box.kind === "place" || box.kind === "queue") {
    const share = 1 / Math.hypot(dx / (x + 1), dy / (y + 1));
    return { x: box.x + dx * share, y: box.y + dy * share };
  }
  // Arcs meet a bar on its long sides where they can, which keeps them off its captions.
  if (box.kind === "transition" && Math.abs(dx) > 2 * x) {
    return {
      x: box.x + Math.sign(dx) * (x + 1),
      y: box.y + Math.max(-y + 8, Math.min(y - 8, (dy * x * 1.5) / Math.abs(dx))),
    };
  }
  const share = 1 / Math.max(Math.abs(dx) / (x + 1), Math.abs(dy) / (y + 1));
  return { x: box.x + dx * share, y: box.y + dy * share };
}

/**
 * @param {Point} a
 * @param {Point} b
 * @param {number} share
 * @returns {Point}
 */
function between(a, b, share) {
  return { x: a.x + (b.x - a.x) * share, y: a.y + (b.y - a.y) * share };
}

/** @param {Point} a @param {Point} b */
function distance(a, b) {
  return Math.hypot(a.x - b.x, a.y - b.y);
}

/**
 * The corners of an arc, from rim to rim.
 * @param {Link} link
 * @returns {Point[]}
 */
function cornersOf({ from, to, bends, twoWay }) {
  let inner = bends;
  if (bends.length === 0 && twoWay) {
    const { x, y } = between(from, to, 0.5);
    const aside = 14 / (distance(from, to) || 1);
    inner = [{ x: x + (to.y - from.y) * aside, y: y - (to.x - from.x) * aside }];
  }
  return [rimOf(from, inner[0] ?? to), ...inner, rimOf(to, inner.at(-1) ?? from)];
}

/**
 * An arc with its corners rounded: as a path for SVG, and as short straight pieces for tokens to follow.
 * @param {Link} link
 */
function curveOf(link) {
  const corners = cornersOf(link);
  const text = (/** @type {Point} */ { x, y }) => `${x.toFixed(1)} ${y.toFixed(1)}`;
  const track = [corners[0]];
  let path = `M${text(corners[0])}`;
  for (let index = 1; index < corners.length - 1; index++) {
    const corner = corners[index];
    const [before, after] = [corners[index - 1], corners[index + 1]].map((next) =>
      between(corner, next, Math.min(0.5, 36 / distance(corner, next))),
    );
    path += `L${text(before)}Q${text(corner)} ${text(after)}`;
    track.push(before, between(between(before, after, 0.5), corner, 0.5), after);
  }
  const [last, tip] = corners.slice(-2);
  const base = between(tip, last, 8 / (distance(tip, last) || 1));
  const [wingX, wingY] = [(tip.y - base.y) * 0.42, (base.x - tip.x) * 0.42];
  const wings = [1, -1].map((side) => text({ x: base.x + side * wingX, y: base.y + side * wingY }));
  const head = `M${text(tip)}L${wings.join("L")}z`;
  return { path: `${path}L${text(between(tip, base, 0.5))}`, head, track: [...track, tip] };
}

/**
 * The point that lies a share of the way along a line of straight pieces.
 * @param {Point[]} track
 * @param {number} share
 */
function along(track, share) {
  const lengths = track.slice(1).map((point, index) => distance(track[index], point));
  let left = share * lengths.reduce((sum, length) => sum + length, 0);
  for (const [index, length] of lengths.entries()) {
    if (left < length) return between(track[index], track[index + 1], left / length);
    left -= length;
  }
  return track[track.length - 1];
}

/**
 * The middle of an arc's label: beside the arc, on its upper side.
 * @param {Link} link
 * @param {Point[]} track
 */
function labelSpot({ label }, track) {
  const [before, after] = [along(track, 0.45), along(track, 0.55)];
  const { x, y } = along(track, 0.5);
  const side = (after.x >= before.x ? 1 : -1) / (distance(before, after) || 1);
  const normal = { x: (after.y - before.y) * side, y: (before.x - after.x) * side };
  const away = (Math.abs(normal.x) * textWidth(label, 11)) / 2 + Math.abs(normal.y) * 6 + 3;
  return { x: x + normal.x * away, y: y + normal.y * away };
}

/**
 * Moves a box, and takes along the bends of its arcs: the nearer ones further.
 * @param {Box} box
 * @param {Point} to
 */
function moveBox(box, to) {
  for (const link of box.links) {
    link.bends = link.bends.map((bend, index) => {
      const onward = (index + 1) / (link.bends.length + 1);
      const share = link.to === box ? onward : 1 - onward;
      return { x: bend.x + (to.x - box.x) * share, y: bend.y + (to.y - box.y) * share };
    });
  }
  [box.x, box.y] = [to.x, to.y];
}
