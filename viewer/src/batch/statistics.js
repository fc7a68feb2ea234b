// Reads the JSON of a batch.

/**
 * @typedef {{count: number, message: string}} Faults
 * @typedef {{params: Record<string, string>, runs: number, faults?: Faults} & Record<string, any>} BatchPoint
 * @typedef {{value: number, low: number, high: number}} Estimate the ends are NaN if there is no interval
 * @typedef {{section: string, name: string, figure: string, main: boolean}} Statistic
 */

/** The sections of a point, each with the figure that stands for one of its rows. */
const MAIN_FIGURES = {
  requirements: "probability",
  observations: "mean",
  averages: "mean",
  transitions: "utilisation",
  places: "mean_length",
};

/**
 * Those that any point has.
 * @param {BatchPoint[]} points
 * @returns {Statistic[]}
 */
function statisticsOf(points) {
  return Object.entries(MAIN_FIGURES).flatMap(([section, main]) => {
    /** @type {Map<string, string[]>} */
    const rows = new Map();
    for (const point of points)
      for (const name in point[section]) if (!rows.has(name)) rows.set(name, Object.keys(point[section][name]));
    const isFigure = (/** @type {string} */ key) =>
      section === "requirements" ? key === main : !/(^|_)(ci95|runs)$/.test(key);
    return [...rows].flatMap(([name, keys]) =>
      keys.filter(isFigure).map((figure) => ({ section, name, figure, main: figure === main })),
    );
  });
}

/** @param {BatchPoint} point @param {Statistic} statistic @returns {Estimate | undefined} */
function estimateOf(point, { section, name, figure }) {
  const figures = point[section]?.[name];
  if (typeof figures?.[figure] !== "number") return undefined;
  const [low, high] = figures[figure === "mean" || figure === "probability" ? "ci95" : `${figure}_ci95`] ?? [];
  return { value: figures[figure], low: low ?? NaN, high: high ?? NaN };
}

/**
 * Whether a statistic is the same in every run, such as the utilisation of what takes no time.
 * @param {BatchPoint[]} points
 * @param {Statistic} statistic
 */
function isConstant(points, statistic) {
  const first = estimateOf(points[0], statistic)?.value;
  return points.every((point) => {
    const { value, low = NaN, high = NaN } = estimateOf(point, statistic) ?? {};
    return value === first && !(high > low);
  });
}

/** @param {Statistic} statistic */
function figureText({ section, figure }) {
  return section === "requirements"
    ? "probability of violation"
    : section === "averages"
      ? `${figure} over time`
      : figureName(figure);
}

/**
 * The values of each parameter that has several.
 * @param {BatchPoint[]} points
 */
function variedIn(points) {
  const all = Object.keys(points[0]?.params ?? {}).map(
    (name) =>
      /** @type {[string, string[]]} */ ([name, [...new Set(points.map(({ params }) => String(params[name])))]]),
  );
  return new Map(all.filter(([, values]) => values.length > 1));
}
