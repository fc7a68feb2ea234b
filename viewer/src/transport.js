// The bars about the run as a whole: the controls of the cursor, what happens at it, and notices.

/** @param {Stage} stage @param {Player} player @param {() => void} forward takes a step, or asks the engine for one */
function transportBar(stage, player, forward) {
  const play = html("button", {
    type: "button",
    class: "primary play-button",
    title: "Play or pause (Space)",
    click: () => player.toggle(),
  });
  const speed = html(
    "select",
    { "aria-label": "Speed", title: "Speed ([ and ])" },
    SPEEDS.map((factor) => html("option", { value: factor }, `${grouped(factor)}×`)),
  );
  const scrubber = html("input", { type: "range", min: 0, "aria-label": "Position in the run" });
  const flags = html("div", { class: "flags" });
  const time = html("input", {
    class: "time",
    "aria-label": "Time",
    title: "Type a time to go to it (g)",
    spellcheck: "false",
  });
  const count = html("span", { class: "step-count" });
  speed.addEventListener("change", () => {
    player.setSpeed(Number(speed.value));
    speed.blur();
  });
  scrubber.addEventListener("input", () => player.goTo(scrubber.valueAsNumber));
  time.addEventListener("focus", () => (player.pause(), time.select()));
  time.addEventListener("blur", () => (time.value = stage.timeText));
  time.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    player.toTime(time.value);
    time.blur();
  });

  function showRun() {
    const { last, data } = stage.run;
    scrubber.max = String(last);
    count.style.minWidth = `${9 + 2 * grouped(data.frames.steps[last]).length}ch`;
    fill(
      flags,
      data.requirements.map(
        ({ name, frame }) =>
          frame !== null &&
          button("▼", () => player.goTo(frame), {
            style: `left:${(100 * frame) / (last || 1)}%`,
            title: `${name} is violated here`,
          }),
      ),
    );
  }
  function showCursor() {
    const { steps } = stage.run.data.frames;
    if (scrubber.valueAsNumber !== stage.frame) scrubber.valueAsNumber = stage.frame;
    if (document.activeElement !== time) time.value = stage.timeText;
    setText(count, `step ${grouped(steps[stage.frame])} of ${grouped(steps[stage.run.last])}`);
  }
  function showPlaying() {
    fill(play, icon(stage.playing ? "pause" : "play"));
    play.ariaLabel = stage.playing ? "Pause" : "Play";
    speed.value = String(player.speed);
  }
  stage.on(["run"], showRun);
  stage.on(["cursor"], showCursor);
  stage.on(["playing"], showPlaying);
  for (const show of [showRun, showCursor, showPlaying]) show();

  const element = html(
    "nav",
    { class: "transport", "aria-label": "The cursor" },
    iconButton("first", "To the start (Home)", () => player.goTo(0)),
    iconButton("fromBreak", "Back to a breakpoint (N)", () => player.toBreak(-1)),
    iconButton("earlier", "Back an instant (Shift ←)", () => player.instant(-1)),
    iconButton("back", "Back a step (←)", () => player.step(-1)),
    play,
    iconButton("forward", "On a step (→)", forward),
    iconButton("later", "On an instant (Shift →)", () => player.instant(1)),
    iconButton("toBreak", "On to a breakpoint (n)", () => player.toBreak(1)),
    iconButton("last", "To the end (End)", () => player.goTo(stage.run.last)),
    speed,
    html("div", { class: "scrubber" }, scrubber, flags),
    html("label", {}, "time", time),
    count,
  );
  return { element, time };
}

/**
 * One line on what happens at the cursor.
 * @param {Stage} stage
 */
function narrationBar(stage) {
  const element = html("div", { class: "narration" });
  let shown = -1;
  function show() {
    const { run, frame } = stage;
    if (frame === shown) return;
    shown = frame;
    const { actor, effects } = narrate(run, frame);
    const violated = run.data.requirements.filter((requirement) => requirement.frame === frame);
    const ends = frame === run.last && !run.data.live && run.data.frames.steps[frame] === run.data.report.steps;
    fill(
      element,
      violated.map(({ name }) => html("span", { class: "verdict violated" }, `✕ ${name} is violated`)),
      html("b", {}, actor),
      html("span", { class: "effects", title: effects.join("\n") }, effects.join("  ·  ")),
      ends && html("span", { class: "muted" }, `The run ${ENDINGS[run.data.report.end] ?? "ended"}.`),
    );
  }
  stage.on(["run"], () => (shown = -1));
  stage.on(["cursor"], show);
  show();
  return element;
}

/**
 * @param {Stage} stage
 * @param {Player} player
 * @param {() => void} explain brings the verdicts and messages into sight
 */
function noticeBars(stage, player, explain) {
  const element = html("div", { class: "notices" });
  /** @type {Set<string>} */
  const dismissed = new Set();
  /** @param {"info" | "bad"} kind @param {string} text @param {Child[]} actions */
  const notice = (kind, text, ...actions) =>
    !dismissed.has(text) &&
    html(
      "div",
      { class: `notice ${kind}` },
      html("b", { "aria-hidden": "true" }, kind === "bad" ? "✕" : "i"),
      html("span", {}, prose(text)),
      actions,
      iconButton("close", "Dismiss", () => (dismissed.add(text), show())),
    );
  /** @param {string} label @param {number | null} frame */
  const goThere = (label, frame) =>
    button(frame === null ? "Details" : label, () => {
      if (frame !== null) player.goTo(frame);
      explain();
    });

  function show() {
    const { requirements, report, messages, window, frames } = stage.run.data;
    const violated = requirements.filter(({ verdict }) => verdict === "violated");
    const fault = report.end === "fault" && messages.find(({ severity }) => severity === "error");
    const more =
      violated.length > 1
        ? `, and so ${violated.length > 2 ? `are ${violated.length - 1} more` : `is ${violated[1].name}`}`
        : "";
    fill(
      element,
      violated.length > 0 &&
        notice(
          "bad",
          `${violated[0].name} is ${violated[0].text}${more}.`,
          goThere("Go to the violation", violated[0].frame),
        ),
      fault &&
        notice(
          "bad",
          `Fault: ${fault.title}`,
          goThere("Go to the fault", frames.steps[stage.run.last] === report.steps ? stage.run.last : null),
        ),
      window.text !== null && notice("info", window.text),
    );
  }
  stage.on(["run"], show);
  show();
  return element;
}
