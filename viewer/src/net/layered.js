// Lays a graph out in layers from left to right: by dagre where that is quick, and plainly otherwise.

/** dagre recurses along paths, and makes a node of its own for each layer that an arc passes. */
const DAGRE_LIMITS = { parts: 700, spans: 1500, fences: 300, spansInFence: 40 };
/** Layouts are made for the pane of a laptop, so that whoever opens a page sees the same one. */
const PANE = { width: 1000, height: 380 };
const LAYER_GAP = 34;
const ROW_GAP = 8;

/** @param {Picture} picture */
function layOut(picture) {
  const { backward, spans } = orient(picture);
  const { boxes, fences } = picture;
  // Each fence is a graph of its own to dagre.
  const levels = Map.groupBy([...boxes, ...fences], ({ fence }) => fence);
  if (
    fences.length <= DAGRE_LIMITS.fences &&
    [...levels.values()].every((parts) => parts.length <= DAGRE_LIMITS.parts) &&
    spans <= DAGRE_LIMITS.spans + DAGRE_LIMITS.spansInFence * fences.length
  ) {
    layOutByDagre(picture, backward);
    wrap(picture);
  } else layOutPlainly(picture);
}

/**
 * Where tokens come from: sources, then what is marked at the start, then the rest.
 * @param {Picture} picture
 */
function startingPoints({ boxes }) {
  /** @param {Box} box */
  const rank = (box) => (box.links.every((link) => link.from === box) ? 0 : box.marked ? 1 : 2);
  return boxes.toSorted((a, b) => rank(a) - rank(b));
}

/**
 * Finds the arcs that close cycles, and about how many layers all arcs will span.
 * @param {Picture} picture
 */
function orient(picture) {
  /** @type {Set<Link>} */
  const backward = new Set();
  /** @type {Map<Box, "open" | "done">} */
  const seen = new Map();
  const finished = [];
  for (const start of startingPoints(picture)) {
    if (seen.has(start)) continue;
    seen.set(start, "open");
    const path = [{ box: start, next: 0 }];
    while (path.length > 0) {
      const top = path[path.length - 1];
      const link = top.box.links[top.next++];
      if (!link) {
        seen.set(top.box, "done");
        finished.push(top.box);
        path.pop();
      } else if (link.from === top.box && seen.get(link.to) === "open") backward.add(link);
      else if (link.from === top.box && !seen.has(link.to)) {
        seen.set(link.to, "open");
        path.push({ box: link.to, next: 0 });
      }
    }
  }
  /** @type {Map<Box, number>} */
  const layers = new Map();
  const layer = (/** @type {Box} */ box) => layers.get(box) ?? 0;
  for (const box of finished.reverse()) {
    for (const link of box.links) {
      const [from, to] = backward.has(link) ? [link.to, link.from] : [link.from, link.to];
      if (from === box) layers.set(to, Math.max(layer(to), layer(box) + 1));
    }
  }
  const spans = picture.links.reduce((sum, link) => sum + Math.abs(layer(link.to) - layer(link.from)), 0);
  return { backward, spans };
}

/**
 * Layers by distance from a starting point, with straight arcs. Its time is linear but for sorting.
 * @param {Picture} picture
 */
function layOutPlainly(picture) {
  /** @type {Box[][]} */
  const layers = [];
  const seen = new Set();
  for (const start of startingPoints(picture)) {
    let layer = seen.has(start) ? [] : [start];
    seen.add(start);
    for (let depth = 0; layer.length > 0; depth++) {
      for (const box of layer) (layers[depth] ??= []).push(box);
      layer = layer.flatMap((box) =>
        box.links.filter((link) => !seen.has(link.to) && seen.add(link.to)).map((link) => link.to),
      );
    }
  }
  const sizes = picture.boxes.map(footprint);
  const pitch = sizes.reduce((most, size) => Math.max(most, size.height), 0) + ROW_GAP;
  const area = sizes.reduce((sum, size) => sum + (size.width + LAYER_GAP) * pitch, 0);
  const tallest = Math.max(8, Math.ceil((1.5 * Math.sqrt((area * PANE.height) / PANE.width)) / pitch));
  let left = 0;
  for (const layer of layers) {
    const rows = Math.ceil(layer.length / Math.ceil(layer.length / tallest));
    for (let first = 0; first < layer.length; first += rows) {
      const column = layer.slice(first, first + rows);
      const width = Math.max(...column.map((box) => footprint(box).width));
      column.forEach((box, index) =>
        Object.assign(box, { x: left + width / 2, y: (index - column.length / 2) * pitch }),
      );
      left += width + LAYER_GAP;
    }
  }
  for (const link of picture.links) link.bends = [];
  wrap(picture);
}
