// Puts together the page of a run.

/** @param {Data.RunData} data */
async function showRun(data) {
  const stage = new Stage(new Run(await unpackRun(data)));
  const switchTheme = setUpTheme(() => stage.tell("theme"));
  const player = new Player(stage);
  const engine = data.live && new Engine(stage, player);
  const forward = () => (engine && stage.frame === stage.run.last ? engine.act({ action: "step" }) : player.step(1));

  const net = new NetView(stage, player, (option) => engine?.answer({ action: "choose", option }));
  const source = sourceTab(stage);
  const model = new Pane("model", [net, source]);
  const showSource = (/** @type {Data.Span} */ span) => (model.choose(source), source.point(span));
  const fold = (/** @type {number} */ node) => (model.choose(net), net.fold(node));
  const [state, details, verdicts] = [
    stateTab(stage),
    detailsTab(stage, { showSource, fold }),
    verdictsTab(stage, player, showSource),
  ];
  const side = new Pane("side", [state, details, verdicts, breaksTab(stage, player)]);
  const below = new Pane("below", [
    timelineTab(stage, player),
    plotsTab(stage, player),
    histogramsTab(stage),
    statisticsTab(stage),
    stepsTab(stage, player),
  ]);
  const hand = engine && new Pane("hand", [handTab(stage, engine, showSource)]);
  const panes = [model, side, below, ...(hand ? [hand] : [])];
  const explain = () => side.choose(verdicts);
  const transport = transportBar(stage, player, forward);
  const onSelection = (/** @type {(node: number) => void} */ act) => () =>
    stage.selectedNode === undefined ? toast("Select a node first.") : act(stage.selectedNode);

  const enlarge = () => document.body.classList.toggle("enlarged");
  const showHelp = setUpKeys({
    "The run": [
      { keys: { Space: () => player.toggle() }, text: "play or pause" },
      { keys: { "←": () => player.step(-1), "→": forward }, text: "by a step" },
      { keys: { "Shift ←": () => player.instant(-1), "Shift →": () => player.instant(1) }, text: "by an instant" },
      {
        keys: {
          PageUp: () => player.goTo(stage.frame - Math.ceil(stage.run.last / 20)),
          PageDown: () => player.goTo(stage.frame + Math.ceil(stage.run.last / 20)),
        },
        text: "by a twentieth",
      },
      { keys: { Home: () => player.goTo(0), End: () => player.goTo(stage.run.last) }, text: "to the start or end" },
      { keys: { N: () => player.toBreak(-1), n: () => player.toBreak(1) }, text: "to a breakpoint" },
      { keys: { "[": () => player.shiftSpeed(-1), "]": () => player.shiftSpeed(1) }, text: "slower, faster" },
      { keys: { g: () => transport.time.focus() }, text: "go to a time" },
      ...(engine
        ? [
            { keys: { p: () => engine.acceptProposal() }, text: "take the proposed answer" },
            { keys: { u: () => engine.act({ action: "undo" }) }, text: "undo" },
          ]
        : []),
    ],
    "The net": [
      { keys: { "/": () => (model.choose(net), net.finder.field.focus()) }, text: "find a node" },
      { keys: { "-": () => net.camera.zoom(1 / 1.3), "+": () => net.camera.zoom(1.3) }, text: "zoom" },
      { keys: { 0: () => net.fit() }, text: "fit" },
      { keys: { h: () => stage.toggleHeat() }, text: "heat" },
      { keys: { b: onSelection((node) => stage.toggleBreakpoint(nodeSubject(node))) }, text: "break on the selection" },
      { keys: { f: onSelection(fold) }, text: "fold its group" },
      { keys: { Esc: () => stage.select(undefined) }, text: "select nothing" },
    ],
    "The page": [
      { keys: { Z: () => stage.axis.zoom(0.5), z: () => stage.axis.zoom(2) }, text: "zoom the timeline" },
      { keys: { a: () => stage.axis.showAll() }, text: "all of the timeline" },
      { keys: { 1: () => model.next(), 2: () => side.next(), 3: () => below.next() }, text: "a pane's next tab" },
      { keys: { m: enlarge }, text: "the model alone, or all panes" },
      { keys: { t: switchTheme }, text: "light or dark" },
    ],
  });

  const [title, settings] = [html("h1"), html("span", { class: "settings" })];
  document.body.append(
    masthead(
      title,
      settings,
      verdictTally(stage, explain),
      iconButton("panes", "The model alone, or all panes (m)", enlarge),
      iconButton("theme", "Light or dark (t)", switchTheme),
      iconButton("help", "Keys and notation (?)", showHelp),
    ),
    transport.element,
    noticeBars(stage, player, explain),
    engine ? troubleBar(stage, engine) : "",
    html(
      "main",
      {},
      hand?.element,
      html(
        "div",
        { class: "middle" },
        model.element,
        narrationBar(stage),
        splitter(below.element, "height"),
        below.element,
      ),
      splitter(side.element, "width"),
      side.element,
    ),
    toaster,
  );

  function showModel() {
    const { data } = stage.run;
    document.title = `${data.title} · Horolog`;
    title.textContent = data.title;
    fill(
      settings,
      data.settings,
      data.notes.map((note) => html("span", { class: "note" }, prose(note))),
    );
    settings.title = [data.settings, ...data.notes].join("\n");
    for (const pane of panes) pane.choose();
  }
  stage.on(["run"], showModel);
  stage.on(["selection"], () =>
    stage.selected !== undefined ? side.choose(details) : side.chosen === details && side.choose(state),
  );
  showModel();
  if (engine) stage.seek(stage.run.last);
}
