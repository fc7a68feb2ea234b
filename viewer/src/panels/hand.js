// The controls of a run by hand.

/**
 * @param {Stage} stage
 * @param {Engine} engine
 * @param {(span: Data.Span) => void} showSource
 * @returns {Tab}
 */
function handTab(stage, engine, showSource) {
  const condition = html("input", {
    "aria-label": "Condition",
    placeholder: "CT >= 10",
    spellcheck: "false",
    required: true,
  });
  const inputTime = html("input", { "aria-label": "Time of the change", placeholder: "now", spellcheck: "false" });
  return panel(stage, "By hand", [], (follow) => {
    const live = /** @type {Data.Live} */ (stage.run.data.live);
    /**
     * @param {string} title
     * @param {{name: string, value: string, type?: Data.ValueType}[]} settings
     * @param {(name: string, value: string) => Data.Action} action
     * @param {Child} note
     */
    const settingsOf = (title, settings, action, note) =>
      settings.length > 0 &&
      section(
        title,
        settings
          .slice(0, MOST_ROWS)
          .map((setting) => settingField(setting, (value) => engine.act(action(setting.name, value)))),
        leftOut(settings.length),
        note,
      );
    return [
      html(
        "p",
        { class: "actions" },
        button("Step", () => engine.act({ action: "step" }), {
          class: "primary",
          disabled: live.ended !== null,
          title: "Take one step. The model's policies answer any question on the way (→)",
        }),
        button("Undo", () => engine.act({ action: "undo" }), {
          disabled: !live.canUndo,
          title: "Take back the last action (u)",
        }),
        button("Restart", () => engine.act({ action: "restart" })),
      ),
      live.notice !== null && html("p", { class: "reason" }, prose(live.notice)),
      rebuilt(
        follow,
        () => stage.frame < stage.run.last,
        () => [
          stage.frame < stage.run.last && hint("The cursor is in the past. These controls act at the end of the run."),
        ],
      ),
      live.ended !== null &&
        html("p", { class: "reason" }, `The run ${ENDINGS[live.ended] ?? `has ended (${live.ended})`}.`),
      live.question && questionCard(stage.run, engine, live.question, showSource),
      section(
        "Run until",
        submitting(
          () => engine.act({ action: "run", condition: condition.value }),
          condition,
          html("button", {}, "Run"),
        ),
      ),
      settingsOf(
        "Inputs",
        live.inputs,
        (name, value) => ({ action: "input", name, value, at: inputTime.value.trim() || undefined }),
        html("label", { class: "setting muted" }, html("span", {}, "change at time"), inputTime),
      ),
      settingsOf(
        "Parameters",
        live.params,
        (name, value) => ({ action: "param", name, value }),
        hint("A change starts the run again."),
      ),
      html(
        "p",
        { class: "actions" },
        html("a", { class: "button", href: "replay", download: `${stemOf(stage.run)}.replay` }, "Save as a replay"),
      ),
    ];
  });
}

/**
 * What the engine has refused, and what is wrong with the saved model.
 * @param {Stage} stage
 * @param {Engine} engine
 */
function troubleBar(stage, engine) {
  const element = html("div", { class: "troubles", role: "alert" });
  /** @param {string} title @param {string[]} texts */
  const trouble = (title, texts) =>
    html(
      "div",
      { class: "trouble" },
      html("b", {}, prose(title)),
      texts.map((text) => html("pre", {}, text)),
    );
  engine.changed = () => {
    const errors = stage.run.data.live?.errors ?? [];
    document.body.ariaBusy = String(engine.busy);
    fill(
      element,
      engine.lost &&
        trouble(
          "The engine no longer answers. Start `horolog view --live` again, and open the address that it prints.",
          [],
        ),
      engine.refusal && trouble("That cannot be done.", [engine.refusal]),
      errors.length > 0 &&
        trouble(
          "The saved model has errors. This run is of the last one that had none.",
          errors.map(({ text }) => text),
        ),
    );
  };
  engine.changed();
  return element;
}

/** @param {() => unknown} submit @param {Child[]} children */
function submitting(submit, ...children) {
  return html("form", { submit: (/** @type {Event} */ event) => (event.preventDefault(), submit()) }, children);
}

/**
 * @param {Run} run
 * @param {Engine} engine
 * @param {Data.Question} question
 * @param {(span: Data.Span) => void} showSource
 */
function questionCard(run, engine, question, showSource) {
  const { span } = question;
  const heading = html(
    "p",
    {},
    html("b", {}, question.text),
    " ",
    span && button(`Line ${span.line}`, () => showSource(span), { class: "link" }),
  );
  if (question.kind === "delay") {
    const take = (/** @type {string} */ value) => engine.answer({ action: "delay", value });
    const field = html("input", {
      value: question.proposed,
      "aria-label": "Delay",
      spellcheck: "false",
      required: true,
    });
    return html(
      "div",
      { class: "question" },
      heading,
      submitting(() => take(field.value), field, html("button", {}, "Take")),
      html(
        "p",
        { class: "actions" },
        button(`Least: ${question.least}`, () => take(question.least)),
        button(`Greatest: ${question.greatest}`, () => take(question.greatest)),
      ),
    );
  }
  const choose = (/** @type {number} */ option) => engine.answer({ action: "choose", option });
  const position = html("input", {
    type: "number",
    min: 1,
    max: question.count,
    required: true,
    "aria-label": "Position",
    placeholder: `1 to ${grouped(question.count)}`,
  });
  const options = question.options.map(({ text, node }, option) =>
    html(
      "button",
      { type: "button", click: () => choose(option) },
      html("span", {}, (question.kind === "turn" && run.nodes[node ?? -1]?.caption) || text),
      option === question.proposed && html("small", {}, "proposed"),
    ),
  );
  return html(
    "div",
    { class: "question" },
    heading,
    html("div", { class: "options" }, options),
    question.count > options.length &&
      submitting(() => choose(position.valueAsNumber - 1), position, html("button", {}, "Choose")),
  );
}

/**
 * @param {{name: string, value: string, type?: Data.ValueType}} setting
 * @param {(value: string) => Promise<boolean>} set
 */
function settingField({ name, value, type }, set) {
  const members = membersOf(type);
  const field = members
    ? html(
        "select",
        {},
        [...new Set([...members, value])].map((member) => html("option", { selected: member === value }, member)),
      )
    : html("input", { value, placeholder: value === "" ? "a formula" : "", spellcheck: "false" });
  field.addEventListener("change", async () => {
    if (!(await set(field.value))) field.value = value;
  });
  return html("label", { class: "setting" }, html("span", { class: "name", title: name }, name), field);
}
