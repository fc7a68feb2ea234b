// The engine's statistics, and the heat that comes of them.

/**
 * How hard pressed each node is, from 0 to 1: a transition by its utilisation, and a place by its mean length over
 * the greatest. A source is always busy, and the utilisation of countless servers is no share, so those have none.
 * @param {Run} run
 * @returns {Map<number, {heat: number, text: string}>}
 */
function heatOf(run) {
  const heats = new Map();
  const fed = new Set(run.data.arcs.map(({ to }) => to));
  for (const index of run.nodesOf("transition")) {
    const share = run.figuresOf(index)?.utilisation;
    const { servers } = /** @type {Data.Transition} */ (run.nodes[index]);
    if (typeof share === "number" && fed.has(index) && Number(servers) > 0)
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
