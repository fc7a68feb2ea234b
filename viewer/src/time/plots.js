// Plots of the watched queues and variables, on the timeline's axis.

const PLOT_HEIGHT = 88;
const MOST_PLOTS = 40;

/** @param {Stage} stage @param {Player} player @returns {Tab} */
function plotsTab(stage, player) {
  /** @type {{series: ReturnType<typeof seriesOf>, plot: InstanceType<typeof uPlot>, value: HTMLElement}[]} */
  let plots = [];
  let stale = true;
  const track = new Track(stage, player, paint);

  function list() {
    for (const { plot } of plots) plot.destroy();
    const subjects = watchedSubjects(stage).sort((a, b) => Number(b.kind === "node") - Number(a.kind === "node"));
    fill(
      track.body,
      subjects.length === 0 && hint("Nothing is watched. Choose variables and places under State, to plot them here."),
    );
    plots = subjects.slice(0, MOST_PLOTS).map((subject) => {
      const value = html("div", { class: "plot-value" });
      const holder = html(
        "div",
        { class: "plot" },
        html("div", { class: "plot-name" }, laneName(stage, subject), value),
      );
      track.body.append(holder);
      const type = subject.kind === "node" ? "int" : stage.run.data.locations[subject.index].type;
      return {
        series: seriesOf(stage.run, subject),
        plot: new uPlot(plotOptions(stage.axis, type), [[], []], holder),
        value,
      };
    });
    if (subjects.length > MOST_PLOTS) track.body.append(hint(`Only the first ${MOST_PLOTS} are plotted.`));
    stale = false;
  }

  function paint() {
    if (stale) list();
    const { scrollTop, clientHeight } = track.body;
    const [pitch, width] = [PLOT_HEIGHT + 1, track.width + TRACK.gutter];
    for (const { series, plot } of plots.slice(
      Math.floor(scrollTop / pitch),
      Math.ceil((scrollTop + clientHeight) / pitch),
    )) {
      if (plot.width !== width) plot.setSize({ width, height: PLOT_HEIGHT });
      plot.setData(thinned(series, track));
    }
    showValues();
  }

  function showValues() {
    if (!stale && track.width > 0) for (const { series, value } of plots) setText(value, series.text(stage.frame));
  }

  stage.on(["run", "watched", "theme"], () => {
    stale = true;
    track.draw();
  });
  stage.on(["cursor"], showValues);
  return { title: "Plots", element: track.element, tools: track.tools() };
}

/**
 * The names of a type's values, if they have names.
 * @param {Data.ValueType | undefined} type
 */
function membersOf(type) {
  return type === "bool" ? ["false", "true"] : Array.isArray(type) ? type : undefined;
}

/** @param {Axis} axis @param {Data.ValueType} type @returns {import("uplot").Options} */
function plotOptions(axis, type) {
  const members = membersOf(type);
  const whole = type !== "exact" && type !== "float";
  return {
    width: TRACK.gutter + 1,
    height: PLOT_HEIGHT,
    padding: [10, 0, 8, 0],
    legend: { show: false },
    cursor: { show: false },
    scales: {
      x: { time: false, range: () => [axis.from, axis.to] },
      y: {
        range: (_, least, most) => {
          if (members) return [0, Math.max(1, members.length - 1)];
          return least || most ? [Math.min(0, least), Math.max(0, most)] : [0, 1];
        },
      },
    },
    axes: [
      { show: false },
      {
        ...axisStyle(),
        size: TRACK.gutter,
        space: 20,
        ...(whole && {
          incrs: Array.from({ length: 57 }, (_, index) => [1, 2, 5][index % 3] * 10 ** Math.floor(index / 3)),
        }),
        values: (_, splits) => splits.map((split) => (members ? shortened(members[split] ?? "", 9) : tickText(split))),
      },
    ],
    series: [
      {},
      {
        stroke: colour("value"),
        fill: colour("value-soft"),
        width: 1.5,
        points: { show: false },
        paths: uPlot.paths.stepped?.({ align: 1 }),
      },
    ],
  };
}

/** @returns {import("uplot").Axis} */
function axisStyle() {
  return {
    stroke: colour("muted"),
    font: `11px ${NET_FONT}`,
    grid: { stroke: colour("line"), width: 1 },
    ticks: { show: false },
    gap: 6,
  };
}

/** @param {number} number */
function tickText(number) {
  return Math.abs(number) >= 1e7 ? number.toExponential() : rounded(number, 7);
}

/**
 * The values in sight that last for some time. Where many share a pixel, their least, greatest and last are enough.
 * @param {ReturnType<typeof seriesOf>} series
 * @param {Track} track
 * @returns {[number[], (number | null)[]]}
 */
function thinned({ story, after }, track) {
  const { axis } = track.stage;
  const { frames } = story;
  /** @type {[number[], (number | null)[]]} */
  const [xs, ys] = [[], []];
  /** @param {number} x @param {number} y */
  const add = (x, y) => {
    if (x > (xs.at(-1) ?? -Infinity)) xs.push(x);
    ys[xs.length - 1] = Number.isFinite(y) ? y : null;
  };
  const changesUpTo = (/** @type {number} */ position) => countUpTo(frames, axis.frameAt(position));
  let done = changesUpTo(axis.from);
  add(axis.from, after(done));
  for (let pixel = 0; pixel < track.width; pixel++) {
    const [first, last] = [done, changesUpTo(track.positionAt(pixel + 1))];
    let [least, most] = [Infinity, -Infinity];
    for (; done < last; done++) {
      const x = axis.at(frames[done]);
      if (done + 1 < frames.length && axis.at(frames[done + 1]) === x) continue;
      const y = after(done + 1);
      if (last - first <= 3) add(x, y);
      if (y < least) least = y;
      if (y > most) most = y;
    }
    if (last - first > 3)
      [least, most, after(last)].forEach((y, index) => add(track.positionAt(pixel + (index + 1) / 4), y));
  }
  add(axis.to, after(done));
  return [xs, ys];
}
