// The model's text, with each agent's statement marked. Only the lines in sight are built.

const LINE_HEIGHT = 19;
const MARKER_ROOM = 172;
const LONGEST_LINE = 2000;
const MOST_MARKED_AGENTS = 2000;
const TINTED_WORDS = `agent main rule def var shared external param const sort token place queue transition segment use
  invariant property average report experiment if then elseif else forall exists for in with do choose ifnone let while
  repeat until loop await within wait after observe put get delay when take give and or not implies`.split(/\s+/);
/** Tints comments and the commoner words. It decides nothing. */
const TINTS = new RegExp(
  String.raw`(//.*|/\*[^]*?\*/)|(?<![\p{L}\d_.])(?:${TINTED_WORDS.join("|")})(?![\p{L}\d_.(])`,
  "gu",
);

/** @typedef {{start: number, end: number, kind: string}} Tint */

/** @param {Data.SourceFile} file */
function indexSource({ text }) {
  const lines = [0, ...Array.from(text.matchAll(/\n/g), ({ index }) => index + 1)];
  if (!text.endsWith("\n")) lines.push(text.length + 1);
  const tints = Array.from(text.matchAll(TINTS), (found) => ({
    start: found.index,
    end: found.index + found[0].length,
    kind: found[1] ? "comment" : "keyword",
  }));
  return { text, lines, tints };
}

/** @param {Stage} stage */
function sourceTab(stage) {
  const sight = html("div", { class: "lines" });
  const sheet = html("div", {}, sight);
  const element = html("div", { class: "source", scroll: draw }, sheet);
  const files = html("select", { "aria-label": "File", change: draw });
  const following = html("input", { type: "checkbox", checked: true });
  /** @type {(file: number) => ReturnType<typeof indexSource>} */
  let indexed;
  /** @type {number[]} */
  let agents = [];
  /**
   * What the user asked to see.
   * @type {Data.Span | undefined}
   */
  let pointed;
  let drawn = -1;
  let followed = -1;

  function load() {
    const { run } = stage;
    const chosen = Math.max(0, Math.min(files.selectedIndex, run.data.files.length - 1));
    indexed = remembered((file) => indexSource(run.data.files[file]));
    agents = run.nodesOf("agent").slice(0, MOST_MARKED_AGENTS);
    fill(
      files,
      run.data.files.map(({ name }) => html("option", {}, name)),
    );
    Object.assign(files, { selectedIndex: chosen, hidden: run.data.files.length < 2 });
    [pointed, drawn] = [undefined, -1];
  }

  /** @param {number} node */
  function spanOf(node) {
    const { run, frame } = stage;
    return (run.nodes[node].kind === "agent" && run.doingAt(node, frame)?.span) || run.nodes[node].span;
  }

  function draw() {
    if (element.hidden) return;
    const source = indexed(files.selectedIndex);
    const stepper = stage.run.data.frames.node[stage.frame];
    const marks = [...new Set([...(stepper < 0 ? [] : [stepper]), ...agents])]
      .map((node) => ({ node, span: spanOf(node), kind: node === stepper ? "current" : "resting" }))
      .filter(({ span }) => span.file === files.selectedIndex);
    const tints = [
      ...marks.map(({ span, kind }) => ({ ...span, kind })),
      ...(pointed?.file === files.selectedIndex ? [{ ...pointed, kind: "pointed" }] : []),
    ];
    sheet.style.height = `${source.lines.length * LINE_HEIGHT}px`;
    const first = Math.floor(element.scrollTop / LINE_HEIGHT);
    const count = Math.min(Math.ceil(element.clientHeight / LINE_HEIGHT) + 1, source.lines.length - 1 - first);
    sight.style.top = `${first * LINE_HEIGHT}px`;
    fill(
      sight,
      Array.from({ length: count }, (_, index) => {
        const line = first + index + 1;
        const here = marks.filter(({ span }) => span.line === line);
        const start = source.lines[line - 1];
        const code = tinted(source, start, Math.min(source.lines[line] - 1, start + LONGEST_LINE), tints);
        return html(
          "div",
          { class: "line", "data-line": line },
          html("span", { class: "margin" }, markers(stage, here), html("span", { class: "number" }, String(line))),
          html("code", {}, code),
        );
      }),
    );
    drawn = stage.frame;
  }

  /** @param {Data.Span} span */
  function scrollTo({ file, line }) {
    files.selectedIndex = file;
    sheet.style.height = `${indexed(file).lines.length * LINE_HEIGHT}px`;
    const top = (line - 1) * LINE_HEIGHT - element.scrollTop;
    if (top < 0 || top > element.clientHeight - 2 * LINE_HEIGHT)
      element.scrollTop = (line - Math.ceil(element.clientHeight / 3 / LINE_HEIGHT)) * LINE_HEIGHT;
  }

  /** Keeps in sight the selected agent, or else whoever steps. Agents, if there are any, come before transitions. */
  function follow() {
    if (element.hidden) return;
    const { run, selectedNode = -1 } = stage;
    const stepper = run.data.frames.node[stage.frame];
    const agent = [selectedNode, stepper, followed].find((node) => run.nodes[node]?.kind === "agent");
    followed = agent ?? agents[0] ?? stepper;
    if (following.checked && followed >= 0) scrollTo(spanOf(followed));
    draw();
  }

  load();
  stage.on(["run"], load);
  stage.on(["cursor"], () => stage.frame !== drawn && follow());
  stage.on(["selection"], follow);
  new ResizeObserver(draw).observe(element);
  return {
    title: "Source",
    element,
    tools: [html("label", { class: "check" }, following, "Follow the run"), files],
    shown: follow,
    /** @param {Data.Span} span */
    point(span) {
      pointed = span;
      scrollTo(span);
      draw();
    },
  };
}

/**
 * The names of those who are at a line. "P(1)" and "P(2)" read "P(1)" and "(2)".
 * @param {Stage} stage
 * @param {{node: number, kind: string}[]} marks
 */
function markers(stage, marks) {
  const shown = [];
  let [family, room] = ["", MARKER_ROOM];
  for (const { node, kind } of marks) {
    const { name } = stage.run.nodes[node];
    const label =
      (kind === "current" ? "▸ " : "") + (family && name.startsWith(`${family}(`) ? name.slice(family.length) : name);
    const width = textWidth(label, kind === "current" ? 12.5 : 11) + 12;
    // Unless it is the last, "+3" may have to follow it.
    if (shown.length > 0 && width + (shown.length + 1 < marks.length ? 28 : 0) > room) break;
    [family, room] = [name.split("(")[0], room - width];
    const doing = stage.run.nodes[node].kind === "agent" ? ` ${doingText(stage.run, node, stage.frame)}` : "";
    // The lines are built afresh as the run plays, so a whole click might never land.
    shown.push(
      html(
        "span",
        { class: `marker ${kind}`, title: name + doing, "data-name": name, pointerdown: () => stage.select(node) },
        label,
      ),
    );
  }
  const rest = marks.slice(shown.length);
  const names = rest
    .slice(0, 20)
    .map(({ node }) => stage.run.nodes[node].name)
    .join(", ");
  return [...shown, rest.length > 0 && html("span", { class: "marker more", title: names }, `+${rest.length}`)];
}

/**
 * A stretch of text, cut wherever a tint or a mark begins or ends.
 * @param {ReturnType<typeof indexSource>} source
 * @param {number} from
 * @param {number} to
 * @param {Tint[]} marks
 */
function tinted({ text, tints }, from, to, marks) {
  const first = firstFailing(0, tints.length, (index) => tints[index].end <= from);
  const last = firstFailing(first, tints.length, (index) => tints[index].start < to);
  const here = [...tints.slice(first, last), ...marks.filter(({ start, end }) => start < to && end > from)];
  const cuts = [...new Set([from, to, ...here.flatMap(({ start, end }) => [start, end])])]
    .filter((cut) => cut >= from && cut <= to)
    .sort((a, b) => a - b);
  return cuts.slice(1).map((end, index) => {
    const kinds = new Set(here.filter((tint) => tint.start < end && tint.end >= end).map(({ kind }) => kind));
    return html("span", { class: [...kinds].join(" ") }, text.slice(cuts[index], end));
  });
}
