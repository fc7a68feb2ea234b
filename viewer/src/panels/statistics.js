// The engine's statistics, and the heat that comes of them.

/**
 * How hard pressed each node is, from 0 to 1: a transition by its utilisation, and a place by its mean length over
 * the greatest. A timer holds up no work, and the utilisation of countless servers is no share, so those have none.
 * @param {Run} run
 * @returns {Map<number, {heat: number, text: string}>}
 */
function heatOf(run) {
  const heats = new Map();
  const isTimer = timersOf(run);
  for (const index of run.nodesOf("transition")) {
    const share = run.figuresOf(index)?.utilisation;
    const { servers } = /** @type {Data.Transition} */ (run.nodes[index]);
    if (typeof share === "number" && !isTimer(index) && Number(servers) > 0)
      heats.set(index, { heat: share, text: percent(share) });
  }
  const places = run.nodesOf("place", "queue");
  const longest = places.reduce((most, index) => Math.max(most, run.figuresOf(index)?.mean_length ?? 0), 1);
  for (const index of places) {
    const length = run.figuresOf(index)?.mean_length;
    if (typeof length === "number")
      heats.set(index, {
        heat: length / longest,
        text: `mean ${length < 100 ? Number(length.toFixed(2)) : compact(Math.round(length))}`,
      });
  }
  return heats;
}

/**
 * Tells the transitions that are busy only in waiting: a source, which takes no token but those that it gives itself,
 * and one whose tokens only interrupt.
 * @param {Run} run
 */
function timersOf({ nodes, data }) {
  const [into, outOf] = [Map.groupBy(data.arcs, ({ to }) => to), Map.groupBy(data.arcs, ({ from }) => from)];
  const interrupts = (/** @type {Data.Arc} */ { to, label }) => {
    const taker = nodes[to];
    return taker.kind === "transition" && taker.type === "I" && label.split(":")[0] === "stop";
  };
  return (/** @type {number} */ transition) =>
    (into.get(transition) ?? []).every((input) => into.get(input.from)?.every(({ from }) => from === transition)) ||
    outOf.get(transition)?.every((output) => outOf.get(output.to)?.every(interrupts));
}

/** @param {Stage} stage */
function statisticsTab(stage) {
  const tab = panel(stage, "Statistics", [], () => {
    const { run } = stage;
    const { report } = run.data;
    const heats = heatOf(run);
    /** @param {Data.NetNode["kind"][]} kinds */
    const hottestFirst = (...kinds) =>
      run
        .nodesOf(...kinds)
        .filter((node) => run.figuresOf(node))
        .sort((a, b) => (heats.get(b)?.heat ?? -1) - (heats.get(a)?.heat ?? -1));
    const [busiest, longest] = [hottestFirst("transition")[0], hottestFirst("queue")[0]].map((node) =>
      heats.get(node)?.heat ? node : undefined,
    );
    /** @param {number[]} nodes */
    const ofNodes = (nodes) =>
      nodes.map((node) => ({
        name: () => nodeLink(stage, node),
        figures: run.figuresOf(node) ?? {},
        heat: heats.get(node)?.heat,
      }));
    /** @param {Data.Report["averages"]} part */
    const ofNames = (part) =>
      Object.entries(part).map(([name, figures]) => ({ name: () => html("span", { class: "name" }, name), figures }));
    return [
      html(
        "p",
        { class: "bottleneck" },
        busiest !== undefined &&
          html("span", {}, "Busiest transition: ", nodeLink(stage, busiest), ` (${heats.get(busiest)?.text})`),
        longest !== undefined &&
          html("span", {}, "Longest queue: ", nodeLink(stage, longest), ` (${heats.get(longest)?.text})`),
        html("span", { class: "muted" }, "Over the whole run, less any warm-up."),
      ),
      html(
        "div",
        { class: "cards" },
        figuresTable("transitions", ofNodes(hottestFirst("transition")), "utilisation"),
        figuresTable("places", ofNodes(hottestFirst("place", "queue")), "mean_length"),
        figuresTable("observations", ofNames(report.observations)),
        figuresTable("averages", ofNames(report.averages)),
      ),
    ];
  });
  const applies = () => {
    const { places, transitions, observations, averages } = stage.run.data.report;
    return [places, transitions, observations, averages].some((part) => Object.keys(part).length > 0);
  };
  return { ...tab, applies };
}

/**
 * @param {string} title
 * @param {{name: () => Child, figures: Record<string, number | null>, heat?: number}[]} entries
 * @param {string} [heated] the figure that gets a bar
 */
function figuresTable(title, entries, heated) {
  const shown = entries.slice(0, MOST_ROWS);
  const keys = inFigureOrder(shown.flatMap(({ figures }) => Object.keys(figures)));
  const rows = shown.map(({ name, figures, heat }) =>
    row([
      name(),
      ...keys.map((key) => [
        rounded(figures[key]),
        key === heated && html("i", { class: "bar", style: `--heat:${heat ?? 0}` }),
      ]),
    ]),
  );
  return (
    entries.length > 0 &&
    html("div", { class: "card" }, table([title, ...keys.map(figureName)], rows, "numbers"), leftOut(entries.length))
  );
}
