// The page of a batch: each statistic against a varied parameter, and a table.

const BATCH_LIMITS = { lines: 12, charts: 48, rows: 300 };

/** @param {{points: BatchPoint[], complete?: boolean, seed?: number, shard?: string}} batch */
function showBatch({ points, complete = true, seed, shard }) {
  const switchTheme = setUpTheme(() => {});
  const [statistics, varied] = [statisticsOf(points), variedIn(points)];
  const sizeOf = (/** @type {string} */ name) => varied.get(name)?.length ?? 1;
  const options = (/** @type {string[]} */ texts) => texts.map((text) => html("option", { value: text }, text));
  const against = html("select", {}, options([...varied.keys()]));
  against.value = [...varied.keys()].sort((a, b) => sizeOf(b) - sizeOf(a))[0];
  const figures = html("select", {}, options(["the main ones", "all"]));
  const filter = html("input", { type: "search", placeholder: "Filter by name", "aria-label": "Filter by name" });
  const others = html("span");
  const results = html("div", { class: "panel results" });
  /**
   * For each other parameter, its first option is a line for each value.
   * @type {Map<string, HTMLSelectElement>}
   */
  let held = new Map();

  /** Gives each value of the others a line, for as many of them as can be told apart. */
  function offerOthers() {
    let lines = 1;
    held = new Map(
      [...varied]
        .filter(([name]) => name !== against.value)
        .map(([name, values]) => {
          const select = html("select", { change: show }, options(["a line for each", ...values]));
          if (lines === 1 || lines * values.length <= BATCH_LIMITS.lines) lines *= values.length;
          else select.selectedIndex = 1;
          return [name, select];
        }),
    );
    fill(
      others,
      [...held].map(([name, select]) => html("label", {}, name, select)),
    );
    show();
  }

  function show() {
    const wanted = filter.value.trim().toLowerCase();
    const found = statistics.filter(
      (one) =>
        (one.main || figures.selectedIndex > 0) && `${one.name} ${figureText(one)}`.toLowerCase().includes(wanted),
    );
    const shown = found.slice(0, BATCH_LIMITS.charts);
    const kept = points.filter(({ params }) =>
      [...held].every(([name, select]) => select.selectedIndex === 0 || String(params[name]) === select.value),
    );
    const changing = shown.filter((statistic) => kept.length > 0 && !isConstant(kept, statistic));
    const free = [...held.keys()].filter((name) => held.get(name)?.selectedIndex === 0);
    const groups = Map.groupBy(kept, ({ params }) => free.map((name) => `${name} = ${params[name]}`).join(", "));
    const lines = [...groups].slice(0, BATCH_LIMITS.lines).map(([label, points]) => ({ label, points }));
    const values = varied.get(against.value);
    const abscissa = values && abscissaOf(against.value, values);
    fill(
      results,
      html(
        "p",
        { class: "key" },
        abscissa && free.length > 0 && lineLegend(lines),
        html("span", { class: "muted" }, "Each figure is the mean over runs, with its 95% confidence interval."),
      ),
      groups.size > lines.length &&
        hint(
          `Only the first ${lines.length} of ${grouped(groups.size)} lines are drawn. Choose a value above to see another.`,
        ),
      found.length === 0 &&
        hint(wanted ? "No statistic has that in its name." : "The model has no statistics and no requirements."),
      found.length > shown.length &&
        hint(
          `These are the first ${shown.length} of ${grouped(found.length)} statistics. Filter by name to see others.`,
        ),
      abscissa &&
        html(
          "div",
          { class: "charts" },
          changing.map((statistic) => chart(statistic, against.value, abscissa, lines)),
        ),
      abscissa && changing.length < shown.length && hint("What is the same in every run is in the table only."),
      html(
        "div",
        { class: "wide" },
        kept.length === 1
          ? pointTable(kept[0], shown)
          : pointsTable(kept.slice(0, BATCH_LIMITS.rows), [...varied.keys()], shown),
      ),
      kept.length > BATCH_LIMITS.rows &&
        hint(
          prose(
            `The table has the first ${BATCH_LIMITS.rows} of ${grouped(kept.length)} points. \`--out F.csv\` writes all.`,
          ),
        ),
    );
  }

  against.addEventListener("change", offerOthers);
  figures.addEventListener("change", show);
  filter.addEventListener("input", show);
  const fixed = Object.entries(points[0]?.params ?? {})
    .filter(([name]) => !varied.has(name))
    .map(([name, value]) => `${name} = ${value}`);
  const runs = points.reduce((sum, point) => sum + point.runs, 0);
  const settings = [
    counted(points.length, "point"),
    counted(runs, "run"),
    seed !== undefined && `seed ${seed}`,
    ...["until", "warmup", "steps"].map((name) => {
      const [first, ...others] = new Set(points.map(({ bounds }) => bounds[name]));
      return others.length === 0 && first && `${name} ${first}`;
    }),
    shard && `shard ${shard}`,
    ...fixed,
  ];
  document.title = "Batch · Horolog";
  document.body.append(
    masthead(
      html("h1", {}, "Batch"),
      html("span", { class: "settings" }, settings.filter(Boolean).join(", ")),
      iconButton("theme", "Light or dark", switchTheme),
    ),
    html(
      "nav",
      { class: "choices" },
      html("label", { hidden: varied.size === 0 }, "Against", against),
      others,
      html("label", {}, "Figures", figures),
      filter,
    ),
    ...batchWarnings(points, complete).map((text) =>
      html("div", { class: "notice bad" }, html("b", { "aria-hidden": "true" }, "!"), html("span", {}, prose(text))),
    ),
    results,
  );
  offerOthers();
}

/** @param {BatchPoint[]} points @param {boolean} complete */
function batchWarnings(points, complete) {
  const faults = points.flatMap(({ faults }) => faults ?? []);
  const rough = points.filter(({ precise }) => precise === false).length;
  const stopped = points.reduce((sum, point) => sum + (point.stopped ?? 0), 0);
  return [
    complete ? [] : "This is not the whole batch: some runs have not been made.",
    faults.length > 0
      ? `${counted(
          faults.reduce((sum, { count }) => sum + count, 0),
          "run",
        )} ended in a fault. The first: ${faults[0].message}`
      : [],
    stopped > 0 ? `${counted(stopped, "run")} ended in a violation, with figures for the time up to it.` : [],
    rough > 0 ? `${counted(rough, "point")} did not reach the precision that was asked for.` : [],
  ].flat();
}

/** @param {BatchPoint} point @param {Statistic} statistic */
function estimateCells(point, statistic) {
  const estimate = estimateOf(point, statistic);
  const [value, interval] = estimate ? estimateText(estimate) : ["–", ""];
  return [html("b", {}, value), html("small", {}, interval)];
}

/** @param {BatchPoint[]} points @param {string[]} names of the varied parameters @param {Statistic[]} statistics */
function pointsTable(points, names, statistics) {
  const headings = statistics.map((statistic) =>
    html("span", {}, html("b", {}, statistic.name), html("small", {}, figureText(statistic))),
  );
  const runs = (/** @type {BatchPoint} */ point) => [
    grouped(point.runs),
    point.faults && html("small", {}, counted(point.faults.count, "fault")),
  ];
  const rows = points.map((point) =>
    row([
      ...names.map((name) => String(point.params[name])),
      runs(point),
      ...statistics.map((statistic) => estimateCells(point, statistic)),
    ]),
  );
  return table([...names, "runs", ...headings], rows, "numbers points");
}

/** @param {BatchPoint} point @param {Statistic[]} statistics */
function pointTable(point, statistics) {
  return table(
    ["name", "figure", "estimate", "interval"],
    statistics.map((statistic) => row([statistic.name, figureText(statistic), ...estimateCells(point, statistic)])),
    "numbers",
  );
}
