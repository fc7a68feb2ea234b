// A histogram for each observation: all the samples on the page, and within them those up to the cursor.

const HISTOGRAM = { bins: 30, width: 300, height: 104, side: 16, most: 60 };

/** @param {Stage} stage */
function histogramsTab(stage) {
  const tab = panel(stage, "Histograms", [], (follow) => {
    const { observations } = stage.run.data;
    const shown = observations.slice(0, HISTOGRAM.most);
    return [
      html(
        "div",
        { class: "cards" },
        shown.map((_, observation) => histogram(stage, observation, follow)),
      ),
      observations.length > shown.length &&
        hint(`Only the first ${shown.length} of ${grouped(observations.length)} are drawn.`),
    ];
  });
  const key = html(
    "span",
    { class: "legend" },
    html("span", {}, html("i", { class: "solid" }), "up to the cursor"),
    html("span", {}, html("i", { class: "outline" }), "all on this page"),
  );
  return { ...tab, tools: [key], applies: () => stage.run.data.observations.length > 0 };
}

/**
 * Bins of a round width. Whole numbers that are few enough get one each.
 * @param {Float64Array} values
 */
function binsOf(values) {
  let [least, most, whole] = [Infinity, -Infinity, true];
  for (const value of values) {
    least = Math.min(least, value);
    most = Math.max(most, value);
    whole &&= Number.isInteger(value);
  }
  const width = Math.max(
    whole ? 1 : 0,
    roundStep(Math.max(most / HISTOGRAM.bins - least / HISTOGRAM.bins, Math.abs(most) * 1e-7) || 1),
  );
  // 0.3 / 0.1 falls just short of 3.
  const binOf = (/** @type {number} */ value) => Math.floor(value / width + 1e-8);
  const first = binOf(least);
  const bins = new Uint8Array(values.map((value) => binOf(value) - first));
  const totals = new Array(binOf(most) - first + 1).fill(0);
  for (const bin of bins) totals[bin]++;
  return {
    bins,
    first,
    totals,
    single: least === most || (whole && width === 1),
    edge: (/** @type {number} */ bin) => rounded(least === most ? least : (first + bin) * width, 8),
  };
}

/** @param {Stage} stage @param {number} observation @param {Follow} follow */
function histogram(stage, observation, follow) {
  const { samples, observations } = stage.run.data;
  const { rows, frames } = stage.run.samplesOf(observation);
  const title = html("h3", {}, observations[observation]);
  if (rows.length === 0) return html("figure", { class: "card" }, title, hint("No samples on this page."));
  const values = new Float64Array(rows).map((row) => samples.value[row]);
  const { bins, first, totals, single, edge } = binsOf(values);
  const { width, height, side } = HISTOGRAM;
  const [pitch, tallest] = [Math.min(60, (width - 2 * side) / totals.length), Math.max(...totals)];
  const top = (/** @type {number} */ count) =>
    height - (count === 0 ? 0 : Math.max(1, (count / tallest) * (height - 16)));
  const bar = (/** @type {number} */ bin, /** @type {number} */ count) =>
    count === 0 ? "" : `M${side + bin * pitch + 1} ${height}V${top(count)}h${pitch - 2}V${height}z`;
  const labelEvery = roundStep(
    Math.ceil((Math.max(...[0, 1, totals.length - 1].map((bin) => textWidth(edge(bin), 11))) + 16) / pitch),
  );
  const labelled = [...(single ? totals : [...totals, 0]).keys()].filter(
    (bin) => totals.length < 3 || (first + bin) % labelEvery === 0,
  );
  const soFar = svg("path", { class: "so-far" });
  const summary = html("figcaption");
  const chart = svg(
    "svg",
    {
      class: "histogram",
      viewBox: `0 0 ${width} ${height + 18}`,
      width,
      role: "img",
      "aria-label": `Histogram of ${observations[observation]}`,
    },
    svg("path", { class: "rule", d: `M${side} ${top(tallest)}H${width - side}M${side} ${height}H${width - side}` }),
    svg("text", { x: width - side, y: top(tallest) - 4, "text-anchor": "end" }, `tallest: ${grouped(tallest)}`),
    totals.map((count, bin) =>
      svg(
        "path",
        { class: "all", d: bar(bin, count) },
        svg("title", {}, `${single ? edge(bin) : `${edge(bin)} up to ${edge(bin + 1)}`}: ${grouped(count)}`),
      ),
    ),
    soFar,
    labelled.map((bin) =>
      svg("text", { x: side + (bin + (single ? 0.5 : 0)) * pitch, y: height + 14, "text-anchor": "middle" }, edge(bin)),
    ),
  );

  const counts = totals.map(() => 0);
  const sums = values.slice();
  for (let index = 1; index < sums.length; index++) sums[index] += sums[index - 1];
  let taken = 0;
  follow(() => {
    const wanted = countUpTo(frames, stage.frame);
    while (taken < wanted) counts[bins[taken++]]++;
    while (taken > wanted) counts[bins[--taken]]--;
    setAttribute(soFar, "d", counts.map((count, bin) => bar(bin, count)).join(""));
    const figures = ` · mean ${rounded(sums[taken - 1] / taken)} · last ${rounded(values[taken - 1])}`;
    setText(summary, `${grouped(taken)} of ${counted(values.length, "sample")}${taken > 0 ? figures : ""}`);
  });
  return html("figure", { class: "card" }, title, chart, summary);
}
