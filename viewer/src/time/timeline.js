// The timeline: a lane for each agent, transition and watched subject. Only the lanes in sight are drawn, and each
// costs a search for each pixel, however long the run is.

const LANE_HEIGHT = 22;

/** @param {Stage} stage @param {Player} player @returns {Tab} */
function timelineTab(stage, player) {
  const canvas = html("canvas", {
    role: "img",
    "aria-label": "What each agent, transition and watched variable does over time",
  });
  const names = html("div", { class: "lane-names" });
  const sheet = html("div", { class: "lanes" }, canvas, names);
  const track = new Track(stage, player, paint);
  track.body.append(sheet);
  /** @type {Subject[]} */
  let subjects = [];
  /** @type {(index: number) => Lane} */
  let laneAt;
  /** Which lanes have their names up. The names are buttons, so they stay while the run plays. */
  let named = "";

  function list() {
    const { run } = stage;
    const watched = watchedSubjects(stage);
    const actors = [...run.nodesOf("agent"), ...run.nodesOf("transition")].map(nodeSubject);
    subjects = actors.length > 40 ? [...watched, ...actors] : [...actors, ...watched];
    laneAt = remembered((index) => laneOf(run, subjects[index]));
    sheet.style.height = `${subjects.length * LANE_HEIGHT}px`;
    named = "";
    track.draw();
  }

  function paint() {
    const { scrollTop, clientHeight } = track.body;
    const first = Math.floor(scrollTop / LANE_HEIGHT);
    const shown = subjects.slice(first, first + Math.ceil(clientHeight / LANE_HEIGHT) + 1);
    const [width, height] = [track.width, shown.length * LANE_HEIGHT];
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
    canvas.style.top = names.style.top = `${first * LANE_HEIGHT}px`;
    const naming = `${first} ${shown.length} ${stage.selected}`;
    if (naming !== named)
      fill(
        names,
        shown.map((subject) => laneName(stage, subject)),
      );
    named = naming;
    const painter = new LanePainter(canvas, track);
    shown.forEach((_, index) => painter.lane(laneAt(first + index), index * LANE_HEIGHT));
  }

  stage.on(["run", "watched"], list);
  stage.on(["selection"], () => {
    const index = subjects.findIndex(({ kind, index }) => kind === "node" && index === stage.selectedNode);
    const { scrollTop, clientHeight } = track.body;
    if (index >= 0)
      track.body.scrollTop = Math.min(
        index * LANE_HEIGHT,
        Math.max(scrollTop, (index + 1 - Math.floor(clientHeight / LANE_HEIGHT)) * LANE_HEIGHT),
      );
    track.draw();
  });
  list();
  const legend = [
    ["active", "busy"],
    ["waiting", "waits"],
    ["blocked", "blocked"],
    ["step", "step"],
    ["cross", "interrupted"],
  ];
  const key = html(
    "span",
    { class: "legend" },
    legend.map(([style, text]) => html("span", {}, html("i", { class: style }), text)),
  );
  return { title: "Timeline", element: track.element, tools: [key, ...track.tools()] };
}

/** @param {Stage} stage @param {Subject} subject */
function laneName(stage, subject) {
  const name = nameOf(stage.run, subject);
  const selected = subject.kind === "node" && subject.index === stage.selectedNode;
  return html(
    "div",
    { class: selected ? "lane-name selected" : "lane-name", title: name },
    subject.kind === "node" ? nodeLink(stage, subject.index) : html("span", { class: "name" }, name),
    stage.watches(subject) && iconButton("close", `Stop watching ${name}`, () => stage.toggleWatch(subject)),
  );
}
