// The list of breakpoints.

/** @param {Stage} stage @param {Player} player */
function breaksTab(stage, player) {
  return panel(stage, "Breaks", ["breakpoints"], () => {
    const { run } = stage;
    const onViolation = html("input", {
      type: "checkbox",
      checked: stage.breakOnViolation,
      change() {
        stage.breakOnViolation = onViolation.checked;
        stage.tell("breakpoints");
      },
    });
    const rows = subjectsOf(run)
      .filter((subject) => stage.breaksOn(subject))
      .map((subject) =>
        row([
          breakText(run, subject),
          iconButton("close", `Do not break on ${nameOf(run, subject)}`, () => stage.toggleBreakpoint(subject)),
        ]),
      );
    return [
      section(
        "Playing stops when",
        html("label", { class: "check" }, onViolation, "a requirement is violated"),
        table([], rows, "figures"),
      ),
      hint(
        "To add a breakpoint, press ",
        icon("stop"),
        " beside a name under State or Details, or select a node and press ",
        html("kbd", {}, "b"),
        ".",
      ),
      html(
        "p",
        { class: "actions" },
        button("Previous break", () => player.toBreak(-1)),
        button("Next break", () => player.toBreak(1)),
      ),
    ];
  });
}
