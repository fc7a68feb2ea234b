// The verdict of each requirement, with the way to its witness, and the engine's messages.

const VERDICT_SIGNS = { violated: "✕", pending: "?", holds: "✓" };

/** @param {Stage} stage @param {Player} player @param {(span: Data.Span) => void} showSource */
function verdictsTab(stage, player, showSource) {
  return panel(stage, "Verdicts", [], () => {
    const { requirements, messages, report, notes, live } = stage.run.data;
    const ranked = requirements.toSorted((a, b) => Number(b.verdict === "violated") - Number(a.verdict === "violated"));
    return [
      hint(
        live ? "Of the run so far." : endingText(report),
        requirements.length > 0 && " A verdict is about this one run.",
      ),
      notes.map((note) => hint(prose(note))),
      requirements.length === 0 && hint("The model has no invariant or property."),
      ranked.slice(0, MOST_ROWS).map((requirement) => verdictCard(player, requirement, showSource)),
      leftOut(ranked.length),
      messages.length > 0 &&
        section(
          "Messages",
          messages.map((message) => messageCard(message, showSource)),
        ),
    ];
  });
}

/** @param {Player} player @param {Data.Requirement} requirement @param {(span: Data.Span) => void} showSource */
function verdictCard(player, { name, verdict, text, witness, frame, span }, showSource) {
  const instants = witness.map((instant) => {
    const label = `${instant.name} = ${instant.text}`;
    const { frame: there } = instant;
    if (there === null)
      return button(label, () => {}, { disabled: true, title: "This is outside the window that the page holds" });
    return button(label, () => player.goTo(there, instant.time), { title: "Go to this instant of the witness" });
  });
  return html(
    "div",
    { class: "requirement" },
    html(
      "div",
      {},
      span ? button(name, () => showSource(span), { class: "link name" }) : name,
      html("span", { class: `verdict ${verdict}` }, `${VERDICT_SIGNS[verdict]} ${verdict}`),
    ),
    text !== verdict && hint(text),
    (frame !== null || instants.length > 0) &&
      html(
        "p",
        { class: "actions" },
        frame !== null && button("Go to the violation", () => player.goTo(frame)),
        instants,
      ),
  );
}

/**
 * The whole text is too wide for the pane.
 * @param {Data.Message} message
 * @param {(span: Data.Span) => void} showSource
 */
function messageCard({ severity, title, text, span }, showSource) {
  const explain = button("Explain", () => showDialog("What the engine says", html("pre", {}, text)));
  return html(
    "div",
    { class: `message ${severity}` },
    html("p", {}, html("b", {}, `${severity}: `), prose(title)),
    html("p", { class: "actions" }, explain, span && button(`Line ${span.line}`, () => showSource(span))),
  );
}

/**
 * The tally for the top of the page.
 * @param {Stage} stage
 * @param {() => void} explain
 */
function verdictTally(stage, explain) {
  const element = html("span", { class: "tally" });
  function show() {
    const { requirements, messages } = stage.run.data;
    const warnings = messages.filter(({ severity }) => severity === "warning").length;
    fill(
      element,
      Object.entries(VERDICT_SIGNS).map(([verdict, sign]) => {
        const count = requirements.filter((requirement) => requirement.verdict === verdict).length;
        const word = verdict === "holds" && count > 1 ? "hold" : verdict;
        return count > 0 && button(`${sign} ${grouped(count)} ${word}`, explain, { class: `verdict ${verdict}` });
      }),
      warnings > 0 && button(`! ${counted(warnings, "warning")}`, explain, { class: "verdict pending" }),
    );
  }
  stage.on(["run"], show);
  show();
  return element;
}
