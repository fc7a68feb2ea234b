// One statistic against one parameter, with its intervals.

/** @typedef {{label: string, points: BatchPoint[]}} Line */
/**
 * @typedef {object} Abscissa
 * @property {string} name
 * @property {(value: string) => number} place from 0 to 1
 * @property {{share: number, label: string}[]} ticks
 */

const CHART = { width: 410, height: 220, left: 56, right: 16, top: 8, bottom: 38 };
/** A line differs from the others by its marker and its dashes, as well as its colour. */
const MARKERS = [
  "m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0",
  "m-3-3h6v6h-6z",
  "m0-4.5l4 7.5h-8z",
  "m0-4.5l4.5 4.5-4.5 4.5-4.5-4.5z",
  "m0 4.5l4-7.5h-8z",
];
const DASHES = ["none", "6 3", "2 3"];
const LINE_COLOURS = ["active", "flight", "value", "keyword", "bad", "muted"];
/** With more points than this on a line, its intervals are a band. */
const MOST_WHISKERS = 40;

/** @param {number} index @param {(Child | Child[])[]} children */
function lineGroup(index, ...children) {
  return svg(
    "g",
    {
      class: "series",
      style: `color:var(--${LINE_COLOURS[index % LINE_COLOURS.length]});--dashes:${DASHES[index % DASHES.length]}`,
    },
    ...children,
  );
}

/** @param {Line[]} lines */
function lineLegend(lines) {
  return lines.map(({ label }, index) => {
    const sample = lineGroup(
      index,
      svg("path", { class: "join", d: "M0 6h30" }),
      svg("path", { class: "mark", d: `M15 6${MARKERS[index % MARKERS.length]}` }),
    );
    return html("span", {}, svg("svg", { width: 30, height: 12 }, sample), label);
  });
}

/**
 * Round numbers that take in a range.
 * @param {number} least
 * @param {number} most
 * @param {number} count about how many
 */
function roundScale(least, most, count) {
  const step = roundStep((most - least > Math.abs(most) * 1e-9 ? most - least : Math.abs(most) || 1) / count);
  // A little may stick out, so that an interval which dips just below 0 does not cost a whole step.
  const first = Math.floor(least / step + 0.1);
  const steps = Math.max(1, Math.ceil(most / step - 0.1) - first);
  return {
    place: (/** @type {number} */ value) => (value / step - first) / steps,
    ticks: Array.from({ length: steps + 1 }, (_, index) => ({
      share: index / steps,
      label: tickText((first + index) * step),
    })),
  };
}

/**
 * Numbers go by size, and by their logarithms if they span more than a hundredfold in equal ratios.
 * @param {string} name
 * @param {string[]} values
 * @returns {Abscissa}
 */
function abscissaOf(name, values) {
  const numbers = values.map(numberOf).sort((a, b) => a - b);
  const [least, middle, most] = [numbers[0], numbers[(numbers.length - 1) >> 1], numbers[numbers.length - 1]];
  const numeric = numbers.every(Number.isFinite);
  const logarithmic = numeric && least > 0 && most >= 100 * least && middle < most / 8;
  const measure = (/** @type {number} */ number) => (logarithmic ? Math.log(number) : number);
  const positions = new Map(values.map((value, index) => [value, index]));
  /** @param {number} number */
  const inset = (number) => 0.04 + (0.92 * (measure(number) - measure(least))) / (measure(most) - measure(least));
  /** @param {string} value */
  const place = (value) => (numeric ? inset(numberOf(value)) : ((positions.get(value) ?? 0) + 0.5) / values.length);
  const wanted =
    numeric && !logarithmic && values.length > 10
      ? roundScale(least, most, 6)
          .ticks.map(({ label }) => label)
          .filter((label) => Number(label) >= least && Number(label) <= most)
      : values.toSorted((a, b) => place(a) - place(b));
  const ticks = [];
  let free = -Infinity;
  for (const value of wanted) {
    const label = shortened(value, 14);
    const half = (textWidth(label, 11) / 2 + 4) / (CHART.width - CHART.left - CHART.right);
    if (place(value) - half < free) continue;
    ticks.push({ share: place(value), label });
    free = place(value) + half;
  }
  return { name: logarithmic ? `${name} (logarithmic)` : name, place, ticks };
}

/**
 * @param {Statistic} statistic
 * @param {string} against the parameter's name
 * @param {Abscissa} abscissa
 * @param {Line[]} lines
 */
function chart(statistic, against, abscissa, lines) {
  const { width, height, left, right, top, bottom } = CHART;
  const estimated = lines.map(({ points }) =>
    points
      .flatMap((point) => {
        const estimate = estimateOf(point, statistic);
        const at = String(point.params[against]);
        return estimate ? [{ ...estimate, at, share: abscissa.place(at) }] : [];
      })
      .sort((a, b) => a.share - b.share),
  );
  const numbers = estimated
    .flat()
    .flatMap(({ value, low, high }) => [value, low, high])
    .filter(Number.isFinite);
  const title = html("h3", {}, statistic.name, html("span", { class: "muted" }, ` ${figureText(statistic)}`));
  if (numbers.length === 0)
    return html("figure", { class: "card chart" }, title, hint("It has no value at these points."));
  const scale = roundScale(
    numbers.reduce((a, b) => Math.min(a, b)),
    numbers.reduce((a, b) => Math.max(a, b)),
    5,
  );
  const x = (/** @type {number} */ share) => (left + share * (width - left - right)).toFixed(1);
  const y = (/** @type {number} */ share) => (height - bottom - share * (height - bottom - top)).toFixed(1);

  const drawn = estimated.map((estimates, index) => {
    const spot = (/** @type {number} */ share, /** @type {number} */ value) => `${x(share)} ${y(scale.place(value))}`;
    const join = svg("path", {
      class: "join",
      d: estimates.map(({ share, value }, order) => `${order ? "L" : "M"}${spot(share, value)}`).join(""),
    });
    const bounded = estimates.filter(({ low, high }) => Number.isFinite(low + high));
    const dense = estimates.length > MOST_WHISKERS;
    const outline = [
      ...bounded.map(({ share, high }) => spot(share, high)),
      ...bounded.toReversed().map(({ share, low }) => spot(share, low)),
    ];
    const intervals = dense
      ? svg("polygon", { class: "band", points: outline.join(" ") })
      : svg("path", {
          class: "whiskers",
          d: bounded
            .map(({ share, low, high }) => `M${spot(share, low)}m-4 0h8m-4 0L${spot(share, high)}m-4 0h8`)
            .join(""),
        });
    const marked = estimates.filter((_, order) => !dense || order % Math.ceil(estimates.length / 10) === 0);
    const marks = marked.map((estimate) => {
      const where = [`${against} = ${estimate.at}`, lines[index].label].filter(Boolean).join(", ");
      const text = `${where}: ${estimateText(estimate).join(" ")}`;
      return svg(
        "path",
        { class: "mark", d: `M${spot(estimate.share, estimate.value)}${MARKERS[index % MARKERS.length]}` },
        svg("title", {}, text),
      );
    });
    return lineGroup(index, intervals, join, marks);
  });
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${title.textContent} against ${against}` },
    svg("path", {
      class: "rule",
      d:
        scale.ticks.map(({ share }) => `M${left} ${y(share)}H${width - right}`).join("") +
        abscissa.ticks.map(({ share }) => `M${x(share)} ${y(0)}v4`).join(""),
    }),
    scale.ticks.map(({ share, label }) =>
      svg("text", { x: left - 6, y: y(share), dy: 4, "text-anchor": "end" }, label),
    ),
    abscissa.ticks.map(({ share, label }) =>
      svg("text", { x: x(share), y: height - bottom + 16, "text-anchor": "middle" }, label),
    ),
    svg("text", { class: "parameter", x: x(0.5), y: height - 5, "text-anchor": "middle" }, abscissa.name),
    drawn,
  );
  return html("figure", { class: "card chart" }, title, picture);
}

/**
 * The value, and its interval.
 * @param {Estimate} estimate
 */
function estimateText({ value, low, high }) {
  return [rounded(value), Number.isNaN(low) ? "" : `[${rounded(low)}, ${rounded(high)}]`];
}
