// The selected node: a place's tokens, why a transition cannot start, or what an agent waits for.

const MOST_LISTED = 50;
const TRANSITION_USES = {
  T: "moves, forks or joins",
  Y: "merges",
  X: "routes",
  G: "merges and routes",
  I: "can be interrupted",
};
const ORDERS = { fifo: "first in, first out", lifo: "last in, first out", by: "by priority" };

/** @param {Stage} stage @param {{showSource: (span: Data.Span) => void, fold: (node: number) => void}} actions */
function detailsTab(stage, { showSource, fold }) {
  return panel(stage, "Details", ["selection"], (follow) => {
    const index = stage.selectedNode;
    if (index === undefined)
      return [
        hint(
          "Click a place to see its tokens, a transition to see why it cannot start, or an agent to see what it waits for.",
        ),
      ];
    const { run } = stage;
    const node = run.nodes[index];
    const figures = run.figuresOf(index);
    const body = isPlace(node) ? placeDetails : node.kind === "transition" ? transitionDetails : agentDetails;
    const actions = [
      button("Source", () => showSource(node.span)),
      node.group !== null &&
        drawnNodes(run).includes(index) &&
        button(`Fold ${shortened(run.data.groups[node.group].name, 20)}`, () => fold(index)),
    ];
    return [
      html("h2", {}, html("span", { class: "name" }, node.name), subjectToggles(stage, nodeSubject(index), follow)),
      node.caption !== undefined && html("p", { class: "caption" }, node.caption),
      hint(kindText(node)),
      html("p", { class: "actions" }, actions),
      body(stage, index, follow),
      figures &&
        section(
          "Over the whole run",
          table(
            [],
            inFigureOrder(Object.keys(figures)).map((key) => row([figureName(key), rounded(figures[key])])),
            "figures",
          ),
        ),
    ];
  });
}

/** @param {Data.NetNode} node */
function kindText(node) {
  const family = node.count > 1 && `a family of ${grouped(node.count)}, too large to list`;
  const parts = isPlace(node)
    ? node.kind === "place"
      ? ["Place, with room for one token"]
      : [
          "Queue",
          ORDERS[node.order],
          node.capacity !== null && `capacity ${grouped(node.capacity)}`,
          node.timeout && `timeout ${node.timeout}`,
        ]
    : node.kind === "transition"
      ? [
          `Type ${node.type}: ${TRANSITION_USES[node.type]}`,
          node.delay && `delay ${node.delay}`,
          node.servers !== "1" && `servers ${node.servers}`,
          node.late && "late",
          node.race && "race",
        ]
      : ["Agent"];
  return [...parts, family].filter(Boolean).join(" · ");
}

/** @param {Stage} stage @param {number} place @param {Follow} follow */
function placeDetails(stage, place, follow) {
  const { run } = stage;
  const { attributes, count } = /** @type {Data.Place} */ (run.nodes[place]);
  const { identity, order, frame } = run.data.tokens;
  return rebuilt(
    follow,
    () => stage.frame,
    () => {
      const length = run.lengthAt(place, stage.frame);
      const heading = html("p", { class: "headline" }, length === 0 ? "Empty" : counted(length, "token"));
      if (length === 0 || attributes.length === 0 || count > 1) return [heading];
      const isClaimed = (/** @type {number} */ token) => run.isClaimed(token, stage.frame);
      const tokens = leastOf(
        run.staysIn(place).at(stage.frame, Infinity),
        MOST_LISTED,
        (a, b) => Number(isClaimed(b)) - Number(isClaimed(a)) || order[a] - order[b],
      );
      const rows = tokens.map((token) =>
        row([
          `#${identity[token]}`,
          ...run.attributesOf(token),
          frame[token] > 0 ? rounded(run.times[frame[token]], 6) : "–",
          isClaimed(token) && "claimed",
        ]),
      );
      return [
        heading,
        rows.length > 0 &&
          html(
            "div",
            { class: "wide" },
            table(["token", ...attributes.map(({ name }) => name), "came at", ""], rows, "tokens"),
          ),
        length > rows.length && hint(`${grouped(length - rows.length)} ${rows.length > 0 ? "more " : ""}not listed.`),
      ];
    },
  );
}

/**
 * The least few, in order, without sorting all.
 * @param {number[]} items
 * @param {number} most
 * @param {(a: number, b: number) => number} compare
 */
function leastOf(items, most, compare) {
  /** @type {number[]} */
  const least = [];
  // Items are often in order, or in its reverse. From the lesser end, nearly all take a single comparison.
  if (items.length > 1 && compare(items[items.length >> 1], items[items.length - 1]) > 0) items.reverse();
  for (const item of items) {
    if (least.length === most && compare(item, least[most - 1]) >= 0) continue;
    least.splice(
      firstFailing(0, least.length, (index) => compare(least[index], item) <= 0),
      0,
      item,
    );
    least.length = Math.min(least.length, most);
  }
  return least;
}

/** @param {Stage} stage @param {number} transition @param {Follow} follow */
function transitionDetails(stage, transition, follow) {
  const { run } = stage;
  const { firings, statuses } = run.data;
  const progress = rebuilt(
    follow,
    () => `${stage.frame} ${stage.time}`,
    () => {
      const { phase, active, blocked } = run.activityAt(transition, stage.frame);
      const counts = [
        active > 1 && `${grouped(active)} firings`,
        blocked > 0 && active + blocked > 1 && `${grouped(blocked)} blocked`,
      ];
      const bars = run
        .activeOf(transition)
        .at(stage.frame, 10)
        .map((firing) => {
          const { since, due } = run.periodOf(firing);
          const share = run.shareOf(firing, stage.time);
          return html(
            "div",
            { class: "firing" },
            html("progress", { value: share }),
            `${percent(share)} of ${rounded(since, 6)} to ${rounded(due, 6)}`,
          );
        });
      return [
        html(
          "p",
          { class: `headline ${phase}` },
          [phase[0].toUpperCase() + phase.slice(1), ...counts].filter(Boolean).join(" · "),
        ),
        bars,
      ];
    },
  );
  const reasons = rebuilt(
    follow,
    () => stage.frame,
    () => {
      if (run.nodes[transition].count > 1) return [];
      const held = run
        .unfinishedOf(transition)
        .at(stage.frame, Infinity)
        .find((firing) => firings.ripe[firing] >= 0 && firings.ripe[firing] <= stage.frame);
      const hold = held === undefined ? undefined : statuses[firings.blocked[held]];
      return [
        hold && section("Why it cannot end", reasonOf(stage, hold, `It ${hold.text}.`)),
        section("Why it cannot start now", whyNot(stage, transition)),
      ];
    },
  );
  return [progress, reasons];
}

/**
 * The engine finds a reason at a transition's turn, so one that is about to be replaced may no longer hold.
 * @param {Stage} stage
 * @param {number} transition
 */
function whyNot(stage, transition) {
  const { run, frame } = stage;
  const doing = run.doingAt(transition, frame);
  const next = nextAbove(run.doingsOf(transition).frames, frame);
  const instant = run.instantOf(frame).last;
  const starts = doing?.kind !== "busy" && nextAbove(run.firingsOf(transition).frames, frame) <= instant;
  if (starts || !doing)
    return [
      html(
        "p",
        { class: "reason" },
        starts ? "It starts later at this instant, when its turn comes." : "It has not had a turn yet.",
      ),
    ];
  const alone = /** @type {Data.Transition} */ (run.nodes[transition]).servers === "1";
  if (alone && run.unfinishedOf(transition).countAt(frame) > 0)
    return [html("p", { class: "reason" }, "It has one server, and a firing is under way.")];
  return [
    reasonOf(stage, doing, `It ${doing.text}.`),
    next <= instant && hint("That is as of its last turn. It has another at this instant."),
  ].flat();
}

/**
 * @param {Stage} stage
 * @param {Data.Status} status
 * @param {string} text
 * @returns {Child[]}
 */
function reasonOf(stage, { span, places }, text) {
  const { run } = stage;
  const lengths = places.slice(0, MOST_LISTED).map((place) => {
    const claimed = run
      .staysIn(place)
      .at(stage.frame, Infinity)
      .filter((token) => run.isClaimed(token, stage.frame)).length;
    return row([
      nodeLink(stage, place),
      counted(run.lengthAt(place, stage.frame), "token") + (claimed > 0 ? `, ${grouped(claimed)} claimed` : ""),
    ]);
  });
  return [
    html("p", { class: "reason" }, text),
    lengths.length > 0 ? table([], lengths, "figures") : span && html("pre", {}, shortened(run.sourceOf(span), 400)),
  ];
}

/** @param {Stage} stage @param {number} agent @param {Follow} follow */
function agentDetails(stage, agent, follow) {
  const { run } = stage;
  return rebuilt(
    follow,
    () => stage.frame,
    () => {
      if (run.nodes[agent].count > 1) return [];
      const doing = run.doingAt(agent, stage.frame);
      const text = `It ${doingText(run, agent, stage.frame)}.`;
      return doing
        ? [
            reasonOf(stage, doing, text),
            hint(`Since time ${run.timeText(doing.since)}${doing.span ? `, at line ${doing.span.line}` : ""}.`),
          ]
        : [hint(text)];
    },
  );
}
