// Lays out by dagre, one open segment at a time, from the innermost outwards. dagre's own clusters take far more room.

/** @typedef {Box | Fence} Part */
/**
 * @typedef {{size: {width: number, height: number}, spots: Map<Box, Point>, routes: Map<Link, Point[]>}} Plan
 * Its points are from its own middle.
 */

const STEEP = 80;

/** @param {Picture} picture @param {Set<Link>} backward the arcs that are to point left */
function layOutByDagre(picture, backward) {
  const outermost = [...picture.boxes, ...picture.fences].filter((part) => !part.fence);
  const { spots, routes } = planOf(undefined, outermost, picture.links, backward);
  for (const [box, { x, y }] of spots) [box.x, box.y] = [x, y];
  for (const [link, bends] of routes) {
    if (backward.has(link)) bends.reverse();
    // An arc with a label has a lane of its own.
    link.bends = link.label
      ? bends
      : [...stepAside(link.from, bends.at(0)), ...bends, ...stepAside(link.to, bends.at(-1))];
  }
}

/**
 * A steep arc would cut through its box's neighbours, so it first goes out to the gap beside them.
 * @param {Box} box
 * @param {Point | undefined} bend
 * @returns {Point[]}
 */
function stepAside(box, bend) {
  if (!bend || Math.abs(bend.y - box.y) < STEEP) return [];
  return [
    { x: bend.x - 5 * Math.sign(bend.x - box.x), y: box.y + (bend.y > box.y ? 36 : -36) + (bend.y - box.y) / 16 },
  ];
}

/**
 * What holds a box directly within a fence, if anything.
 * @param {Fence | undefined} fence
 * @param {Box} box
 */
function partWithin(fence, box) {
  /** @type {Part | undefined} */
  let part = box;
  while (part && part.fence !== fence) part = part.fence;
  return part;
}

/**
 * @param {Fence | undefined} fence
 * @param {Part[]} parts
 * @param {Link[]} links those with an end within it
 * @param {Set<Link>} backward
 * @returns {Plan}
 */
function planOf(fence, parts, links, backward) {
  const graph = new dagre.graphlib.Graph({ multigraph: true });
  graph.setGraph({ rankdir: "LR", nodesep: ROW_GAP, edgesep: 14, ranksep: LAYER_GAP });
  const inner = new Map(
    parts.flatMap((part) => {
      if ("key" in part) return [];
      const touching = links.filter(({ from, to }) => partWithin(part, from) || partWithin(part, to));
      return [/** @type {const} */ ([part, planOf(part, [...part.boxes, ...part.fences], touching, backward)])];
    }),
  );
  // Numbers for names, since dagre keeps its nodes in plain objects.
  const ids = new Map(parts.map((part, index) => [part, `n${index}`]));
  for (const [part, id] of ids) graph.setNode(id, "key" in part ? footprint(part) : { ...inner.get(part)?.size });

  const edges = links.map((link, index) => {
    const [from, to] = (backward.has(link) ? [link.to, link.from] : [link.from, link.to]).map((box) =>
      partWithin(fence, box),
    );
    const edge = { v: (from && ids.get(from)) ?? "in", w: (to && ids.get(to)) ?? "out", name: `e${index}` };
    const label = link.label && from && to ? { width: textWidth(link.label, 11), height: 18, labelpos: "c" } : {};
    if (from !== to) graph.setEdge(edge, { ...label, weight: backward.has(link) ? 1 : 3 });
    return { link, from, to, edge };
  });
  if (fence) keepDoorsOutside(graph, [...ids.values()]);
  dagre.layout(graph);

  /** @param {Part | undefined} part @param {(plan: Plan) => Point[] | undefined} pointsOf */
  const fromInner = (part, pointsOf) => {
    const plan = inner.get(/** @type {Fence} */ (part));
    const { x, y } = plan ? graph.node(ids.get(/** @type {Fence} */ (part)) ?? "") : { x: 0, y: 0 };
    return ((plan && pointsOf(plan)) ?? []).map((point) => ({ x: point.x + x, y: point.y + y }));
  };
  /** @type {Plan["spots"]} */
  const spots = new Map();
  for (const [part, id] of ids) {
    if ("key" in part) spots.set(part, graph.node(id));
    else for (const [box, spot] of inner.get(part)?.spots ?? []) spots.set(box, fromInner(part, () => [spot])[0]);
  }
  const routes = new Map(
    edges.map(({ link, from, to, edge }) => {
      const [leaving, entering] = [from, to].map((part) => fromInner(part, (plan) => plan.routes.get(link)));
      return [link, from === to ? leaving : [...leaving, ...graph.edge(edge).points.slice(1, -1), ...entering]];
    }),
  );
  return centred(
    spots,
    routes,
    parts.map((part) => graph.node(ids.get(part) ?? "")),
  );
}

/**
 * Arcs come into a segment from the left of all its parts, and leave at the right.
 * @param {InstanceType<typeof dagre.graphlib.Graph>} graph
 * @param {string[]} ids
 */
function keepDoorsOutside(graph, ids) {
  for (const door of ["in", "out"]) {
    if (!graph.hasNode(door)) continue;
    graph.setNode(door, { width: 0, height: 0 });
    const ends = ids.filter((id) => (door === "in" ? graph.predecessors(id) : graph.successors(id))?.length === 0);
    for (const id of ends) graph.setEdge(door === "in" ? { v: door, w: id } : { v: id, w: door }, { weight: 0 });
  }
}

/**
 * @param {Plan["spots"]} spots
 * @param {Plan["routes"]} routes
 * @param {Rectangle[]} placed each by its middle
 * @returns {Plan}
 */
function centred(spots, routes, placed) {
  const areas = placed.map(({ x, y, width, height }) => ({ x: x - width / 2, y: y - height / 2, width, height }));
  const { x, y, width, height } = union([...areas, ...[...routes.values()].flat().map(around)]);
  /** @param {Point} point */
  const shifted = (point) => ({ x: point.x - x - width / 2, y: point.y - y - height / 2 });
  return {
    size: { width: width + 2 * FENCE_MARGIN.side, height: height + 2 * (FENCE_MARGIN.top + FENCE_MARGIN.title) },
    spots: new Map([...spots].map(([box, spot]) => [box, shifted(spot)])),
    routes: new Map([...routes].map(([link, bends]) => [link, bends.map(shifted)])),
  };
}
