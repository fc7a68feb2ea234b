// The state at the cursor: what each agent does, the variables with their latest changes, and the marking.

const ROWS_A_BLOCK = 20;
/** @type {Record<Data.Status["kind"], string>} */
const DOING_SIGNS = { step: "▸", delay: "◔", busy: "◔", wait: "‖", blocked: "‖", done: "■" };

/** @param {Stage} stage @returns {Tab} */
function stateTab(stage) {
  let rebuildLists = () => {};
  const filter = html("input", {
    type: "search",
    placeholder: "Filter by name",
    "aria-label": "Filter by name",
    input: () => rebuildLists(),
  });
  const lists = panel(stage, "State", [], (follow, rebuild) => {
    rebuildLists = rebuild;
    const { run } = stage;
    const wanted = filter.value.trim().toLowerCase();
    filter.hidden = wanted === "" && run.nodes.length + run.data.locations.length < 40;
    /** @param {string} title @param {Subject[]} subjects @param {typeof valueRow} rowOf */
    const list = (title, subjects, rowOf) => {
      const found = subjects.filter((subject) =>
        `${nameOf(run, subject)}\n${subject.kind === "node" ? run.labelOf(subject.index) : ""}`
          .toLowerCase()
          .includes(wanted),
      );
      const rows = found.slice(0, MOST_ROWS).map((subject) => rowOf(stage, subject, follow));
      // The browser skips a block that is out of sight, so a long list does not slow playing.
      const blocks = Map.groupBy(rows, (_, index) => Math.floor(index / ROWS_A_BLOCK));
      return (
        rows.length > 0 &&
        section(
          title,
          [...blocks.values()].map((block) => table([], block, "state")),
          leftOut(found.length),
        )
      );
    };
    const locations = (/** @type {boolean} */ input) =>
      [...run.data.locations.keys()].filter((index) => run.data.locations[index].input === input).map(locationSubject);
    const sections = [
      list("Agents", run.nodesOf("agent").map(nodeSubject), agentRow),
      list("Inputs", locations(true), valueRow),
      list("Variables", locations(false), valueRow),
      list("Places", run.nodesOf("place", "queue").map(nodeSubject), valueRow),
    ];
    return sections.some(Boolean) ? sections : [hint(wanted ? "No name has that in it." : "This model has no state.")];
  });
  return { ...lists, element: html("div", { class: "filtered" }, filter, lists.element) };
}

/** @param {Stage} stage @param {Subject} subject @param {Follow} follow */
function agentRow(stage, subject, follow) {
  const { run } = stage;
  const agent = subject.index;
  const { count } = run.nodes[agent];
  const [sign, doing] = [html("span", { class: "sign", "aria-hidden": "true" }), html("div", { class: "doing" })];
  const element = row([[sign, nodeLink(stage, agent)], doing, subjectToggles(stage, subject, follow)], {
    class: "agent",
  });
  follow(() => {
    const text = count > 1 ? `${grouped(count)} agents, too many to list` : doingText(run, agent, stage.frame);
    setText(sign, DOING_SIGNS[run.doingAt(agent, stage.frame)?.kind ?? "wait"]);
    setText(doing, text);
    setAttribute(doing, "title", text);
    element.classList.toggle("changed", run.data.frames.node[stage.frame] === agent);
  });
  return element;
}

/** @param {Stage} stage @param {Subject} subject @param {Follow} follow */
function valueRow(stage, subject, follow) {
  const { run } = stage;
  const { story, text, exactText } = seriesOf(run, subject);
  const name = nameOf(run, subject);
  const [value, history] = [html("span", { class: "value" }), html("span", { class: "was" })];
  const label = subject.kind === "node" ? nodeLink(stage, subject.index) : html("span", { class: "name" }, name);
  const element = row(
    [label, html("div", { class: "reading" }, value, history), subjectToggles(stage, subject, follow)],
    { title: name },
  );
  follow(() => {
    const changed = story.frames[countUpTo(story.frames, stage.frame) - 1] ?? 0;
    const now = changed > 0 && changed === stage.frame;
    setText(value, text(stage.frame) || "–");
    setAttribute(value, "title", exactText(stage.frame));
    setText(
      history,
      now ? `◂ was ${text(changed - 1) || "unwritten"}` : changed > 0 ? `since ${rounded(run.times[changed], 5)}` : "",
    );
    setAttribute(history, "title", history.textContent ?? "");
    element.classList.toggle("changed", now);
  });
  return element;
}
