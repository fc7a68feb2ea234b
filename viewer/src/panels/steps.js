// The steps about the cursor, in words.

const STEPS_A_PAGE = 50;

/** @param {Stage} stage @param {Player} player */
function stepsTab(stage, player) {
  return panel(stage, "Steps", [], (follow) => {
    const { run } = stage;
    /** @type {HTMLTableRowElement[]} */
    let rows = [];
    const firstShown = () => stage.frame - (stage.frame % STEPS_A_PAGE);
    const list = rebuilt(follow, firstShown, () => {
      const first = firstShown();
      rows = Array.from({ length: Math.min(STEPS_A_PAGE, run.last + 1 - first) }, (_, index) =>
        stepRow(run, first + index, player),
      );
      return [
        first > 0 && button("Earlier steps", () => player.goTo(first - 1), { class: "link" }),
        table(["step", "time", "who", "what"], rows, "steps"),
        first + rows.length <= run.last &&
          button("Later steps", () => player.goTo(first + rows.length), { class: "link" }),
      ];
    });
    /** @type {HTMLElement | undefined} */
    let marked;
    follow(() => {
      const current = rows[stage.frame % STEPS_A_PAGE];
      if (current === marked) return;
      marked?.removeAttribute("aria-current");
      (marked = current).setAttribute("aria-current", "step");
      // The first time, the list is not in the page yet.
      queueMicrotask(() =>
        list.parentElement?.scrollTo({ top: current.offsetTop - list.parentElement.clientHeight / 2 }),
      );
    });
    return [list];
  });
}

/** @param {Run} run @param {number} frame @param {Player} player */
function stepRow(run, frame, player) {
  const { steps } = run.data.frames;
  const { actor, effects } = narrate(run, frame);
  const violated = run.data.requirements.filter((requirement) => requirement.frame === frame);
  const what = [
    effects.join("  ·  "),
    ...violated.map(({ name }) => html("span", { class: "verdict violated" }, `✕ ${name} is violated`)),
  ];
  return row([steps[frame] !== steps[frame - 1] && grouped(steps[frame]), run.timeText(frame), actor, what], {
    click: () => player.goTo(frame),
  });
}
