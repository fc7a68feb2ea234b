// Stepping by hand: the controls of a page that `horolog view --live` serves, and its talk with the engine.

const POLL_MILLISECONDS = 500;

class Engine {
  busy = false;
  /** What the last request was refused for. */
  refusal = "";
  lost = false;
  /** Requests go one at a time, so that their answers come in order. */
  queue = Promise.resolve(true);
  changed = () => {};

  /** @param {Stage} stage @param {Player} player */
  constructor(stage, player) {
    this.stage = stage;
    this.player = player;
    this.poll();
  }

  /** Resolves to whether it was done. @param {Data.Action} action */
  act(action) {
    return this.request("act", { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(action) });
  }

  /** Answers the question as the model's policies would, and no more than that. */
  acceptProposal() {
    const question = this.stage.run.data.live?.question;
    if (!question) return this.act({ action: "step" });
    return this.act(question.kind === "delay" ? { action: "delay", value: question.proposed } : { action: "choose", option: question.proposed });
  }

  /** @param {string} address @param {RequestInit} [options] */
  request(address, options) {
    this.queue = this.queue.then(async () => {
      [this.busy, this.refusal] = [true, ""];
      this.changed();
      const answer = await this.ask(address, options);
      if (answer?.error) this.refusal = answer.error;
      else if (answer) {
        const run = new Run(await unpackRun(answer));
        this.player.pause();
        this.stage.load(run);
      }
      this.busy = false;
      this.changed();
      return Boolean(answer && !answer.error);
    });
    return this.queue;
  }

  /** @param {string} address @param {RequestInit} [options] */
  async ask(address, options) {
    try {
      return await (await fetch(address, options)).json();
    } catch {
      this.lost = true;
      this.changed();
    }
  }

  /** Notices a saved model. A server that has gone does not come back, since the next has another secret. */
  async poll() {
    while (!this.lost) {
      await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
      if (this.busy) continue;
      const before = this.queue;
      const revision = await this.ask("revision");
      if (!this.lost && before === this.queue && revision !== this.stage.run.data.live?.revision) await this.request("data");
    }
  }
}

/** @param {Stage} stage @param {Engine} engine @param {(span: Data.Span) => void} showSource @returns {Tab} */
function handTab(stage, engine, showSource) {
  const trouble = html("div", { role: "alert" });
  const condition = html("input", { "aria-label": "Condition", placeholder: "CT >= 10", spellcheck: "false", required: true });
  const inputTime = html("input", { "aria-label": "Time of the change", placeholder: "now", spellcheck: "false" });
  const tab = panel(stage, "By hand", [], (follow) => {
    const live = /** @type {Data.Live} */ (stage.run.data.live);
    /** @param {string} title @param {{name: string, value: string, type?: Data.ValueType}[]} settings @param {(name: string, value: string) => Data.Action} action @param {Child} note */
    const settingsOf = (title, settings, action, note) =>
      settings.length > 0 &&
      section(title, settings.slice(0, MOST_ROWS).map((setting) => settingField(setting, (value) => engine.act(action(setting.name, value)))), leftOut(settings.length), note);
    return [
      html(
        "p",
        { class: "actions" },
        button("Step", () => engine.act({ action: "step" }), { class: "primary", disabled: live.ended !== null, title: "Take one step. The model's policies answer any question on the way (→)" }),
        button("Undo", () => engine.act({ action: "undo" }), { disabled: !live.canUndo, title: "Take back the last action (u)" }),
        button("Restart", () => engine.act({ action: "restart" })),
      ),
      trouble,
      live.errors.length > 0 && section("The saved model has errors", hint("This is still the last model that had none."), live.errors.map((error) => messageCard(error))),
      live.notice !== null && html("p", { class: "reason" }, live.notice),
      rebuilt(follow, () => stage.frame < stage.run.last, () => [stage.frame < stage.run.last && hint("The cursor is in the past. These controls act at the end of the run.")]),
      live.ended !== null && html("p", { class: "reason" }, `The run ${ENDINGS[live.ended] ?? `has ended (${live.ended})`}.`),
      live.question && questionCard(engine, live.question, showSource),
      section("Run until", submitting(() => engine.act({ action: "run", condition: condition.value }), condition, html("button", {}, "Run"))),
      settingsOf("Inputs", live.inputs, (name, value) => ({ action: "input", name, value, at: inputTime.value.trim() || undefined }), html("label", { class: "setting muted" }, html("span", {}, "change at time"), inputTime)),
      settingsOf("Parameters", live.params, (name, value) => ({ action: "param", name, value }), hint("A change starts the run again.")),
      html("p", { class: "actions" }, html("a", { class: "button", href: "replay", download: `${stemOf(stage.run)}.replay` }, "Save as a replay")),
    ];
  });
  engine.changed = () => {
    tab.element.ariaBusy = String(engine.busy);
    const text = engine.lost ? "The engine no longer answers. Start `horolog view --live` again, and open the address that it prints." : engine.refusal;
    fill(trouble, text && html("pre", { class: "refusal" }, text));
  };
  return tab;
}

/** @param {() => unknown} submit @param {Child[]} children */
function submitting(submit, ...children) {
  return html("form", { submit: (/** @type {Event} */ event) => (event.preventDefault(), submit()) }, children);
}

/** @param {Engine} engine @param {Data.Question} question @param {(span: Data.Span) => void} showSource */
function questionCard(engine, question, showSource) {
  const { span } = question;
  const heading = html("p", {}, html("b", {}, question.text), " ", span && button(`Line ${span.line}`, () => showSource(span), { class: "link" }));
  if (question.kind === "delay") {
    const take = (/** @type {string} */ value) => engine.act({ action: "delay", value });
    const field = html("input", { value: question.proposed, "aria-label": "Delay", spellcheck: "false", required: true });
    return html(
      "div",
      { class: "question" },
      heading,
      submitting(() => take(field.value), field, html("button", {}, "Take")),
      html("p", { class: "actions" }, button(`Least: ${question.least}`, () => take(question.least)), button(`Greatest: ${question.greatest}`, () => take(question.greatest))),
    );
  }
  const choose = (/** @type {number} */ option) => engine.act({ action: "choose", option });
  const position = html("input", { type: "number", min: 1, max: question.count, required: true, "aria-label": "Position", placeholder: `1 to ${grouped(question.count)}` });
  const options = question.options.map(({ text }, option) =>
    html("button", { type: "button", click: () => choose(option) }, html("span", {}, text), option === question.proposed && html("small", {}, "proposed")));
  return html(
    "div",
    { class: "question" },
    heading,
    html("div", { class: "options" }, options),
    question.count > options.length && submitting(() => choose(position.valueAsNumber - 1), position, html("button", {}, "Choose")),
  );
}

/** @param {{name: string, value: string, type?: Data.ValueType}} setting @param {(value: string) => Promise<boolean>} set */
function settingField({ name, value, type }, set) {
  const members = membersOf(type);
  const field = members
    ? html("select", {}, [...new Set([...members, value])].map((member) => html("option", { selected: member === value }, member)))
    : html("input", { value, spellcheck: "false" });
  field.addEventListener("change", async () => {
    if (!(await set(field.value))) field.value = value;
  });
  return html("label", { class: "setting" }, html("span", { class: "name", title: name }, name), field);
}

/** The name of the model, for the files that the page saves. @param {Run} run */
function stemOf(run) {
  return run.data.title.replace(/^.*[/\\]/, "").replace(/\.[^.]*$/, "") || "model";
}
