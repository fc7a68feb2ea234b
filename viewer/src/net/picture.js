// What is to be drawn of a net, given which of its groups are open.

/**
 * @typedef {object} Box a node, or a group that is folded
 * @property {string} key
 * @property {Data.NetNode["kind"] | "group"} kind
 * @property {number} index in the nodes or the groups
 * @property {string} name
 * @property {string} label
 * @property {number} labelWidth
 * @property {number[]} members the nodes that it stands for
 * @property {boolean} marked at the start
 * @property {Link[]} links
 * @property {Fence} [fence]
 * @property {number} x
 * @property {number} y
 *
 * @typedef {{from: Box, to: Box, label: string, varies: boolean, twoWay: boolean, bends: Point[]}} Link
 * @typedef {{group: number, boxes: Box[], fences: Fence[], links: Link[], fence?: Fence}} Fence
 * The line about an open segment.
 * @typedef {{boxes: Box[], links: Link[], fences: Fence[], boxOf: Map<number, Box>}} Picture
 */

const LONGEST_LABEL = 24;

/** @param {Run} run */
function drawnNodes({ nodes, data }) {
  const joined = new Set(data.arcs.flatMap(({ from, to }) => [from, to]));
  return [...nodes.keys()].filter((node) => nodes[node].kind !== "agent" || joined.has(node));
}

/**
 * The groups that hold a node, from the outermost in.
 * @param {Run} run
 * @param {number} node
 */
function groupsOf({ nodes, data }, node) {
  const groups = [];
  for (let group = nodes[node].group; group !== null; group = data.groups[group].parent) groups.unshift(group);
  return groups;
}

/** @param {Run} run @param {Set<string>} open @returns {Picture} */
function pictureOf(run, open) {
  const { groups, arcs } = run.data;
  /** @type {Map<string, Box>} */
  const boxes = new Map();
  /** @type {Map<number, Fence>} */
  const fences = new Map();
  /** @type {Map<number, Box>} */
  const boxOf = new Map();
  for (const index of drawnNodes(run)) {
    const path = groupsOf(run, index);
    const folded = path.find((group) => !open.has(groups[group].key));
    /** @type {Fence | undefined} */
    let fence;
    for (const group of folded === undefined ? path : path.slice(0, path.indexOf(folded))) {
      if (groups[group].kind !== "segment") continue;
      const inner = fences.get(group) ?? { group, boxes: [], fences: [], links: [], fence };
      if (!fences.has(group)) fence?.fences.push(inner);
      fences.set(group, (fence = inner));
    }
    const node = run.nodes[index];
    const { key, name } = folded === undefined ? node : groups[folded];
    let box = boxes.get(key);
    if (!box) {
      // Within its fence, "press.work" is "work".
      const prefix = fence ? `${groups[fence.group].name}.` : "";
      const label = shortened(
        (folded === undefined && node.caption) || (name.startsWith(prefix) ? name.slice(prefix.length) : name),
        LONGEST_LABEL,
      );
      const kind = folded === undefined ? node.kind : "group";
      box = {
        key,
        kind,
        index: folded ?? index,
        name,
        label,
        labelWidth: textWidth(label, LABEL_SIZE),
        members: [],
        marked: false,
        links: [],
        fence,
        x: 0,
        y: 0,
      };
      boxes.set(key, box);
      fence?.boxes.push(box);
    }
    box.members.push(index);
    box.marked ||= isPlace(node) && run.lengthAt(index, 0) > 0;
    boxOf.set(index, box);
  }
  return { boxes: [...boxes.values()], links: linksOf(arcs, boxOf), fences: [...fences.values()], boxOf };
}

/** @param {string} from @param {string} to */
function linkKey(from, to) {
  return `${from.length} ${from}${to}`;
}

/**
 * One link for all the arcs from one box to another.
 * @param {Data.Arc[]} arcs
 * @param {Map<number, Box>} boxOf
 */
function linksOf(arcs, boxOf) {
  /** @type {Map<string, {link: Link, labels: Set<string>}>} */
  const merged = new Map();
  for (const arc of arcs) {
    const [from, to] = [boxOf.get(arc.from), boxOf.get(arc.to)];
    if (!from || !to || from === to) continue;
    const key = linkKey(from.key, to.key);
    const entry = merged.get(key) ?? {
      link: { from, to, label: "", varies: true, twoWay: false, bends: [] },
      labels: new Set(),
    };
    merged.set(key, entry);
    entry.link.varies &&= arc.varies;
    // A label on an arc into a folded segment would speak of a transition that is out of sight.
    if (arc.label && ![from, to].some((box) => box.kind === "group" && box.members.length > 1))
      entry.labels.add(arc.label);
  }
  return [...merged.values()].map(({ link, labels }) => {
    link.label = shortened([...labels].join(", "), LONGEST_LABEL);
    link.twoWay = merged.has(linkKey(link.to.key, link.from.key));
    link.from.links.push(link);
    link.to.links.push(link);
    if (link.from.fence === link.to.fence) link.from.fence?.links.push(link);
    return link;
  });
}
