// Talks to the engine behind `horolog view --live`.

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

  /**
   * Resolves to whether it was done.
   * @param {Data.Action} action
   */
  act(action) {
    return this.inTurn(() => this.post(action));
  }

  /**
   * Answers the question in sight. If an earlier request replaces that, the answer is dropped.
   * @param {Data.Action} action
   */
  answer(action) {
    const { run } = this.stage;
    return this.inTurn(async () => run === this.stage.run && this.post(action));
  }

  /** Answers the question that stands when its turn comes as the model's policies would, and no more than that. */
  acceptProposal() {
    return this.inTurn(() => {
      const question = this.stage.run.data.live?.question;
      if (!question) return this.post({ action: "step" });
      return this.post(
        question.kind === "delay"
          ? { action: "delay", value: question.proposed }
          : { action: "choose", option: question.proposed },
      );
    });
  }

  /** @param {() => Promise<boolean>} task */
  inTurn(task) {
    return (this.queue = this.queue.then(task));
  }

  /** @param {Data.Action} action */
  post(action) {
    return this.request("act", {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(action),
    });
  }

  /** @param {string} address @param {RequestInit} [options] */
  async request(address, options) {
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
      if (!this.lost && before === this.queue && revision !== this.stage.run.data.live?.revision)
        await this.inTurn(() => this.request("data"));
    }
  }
}
