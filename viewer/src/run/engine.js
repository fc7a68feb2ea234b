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
    return this.request("act", {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(action),
    });
  }

  /** Answers the question as the model's policies would, and no more than that. */
  acceptProposal() {
    const question = this.stage.run.data.live?.question;
    if (!question) return this.act({ action: "step" });
    return this.act(
      question.kind === "delay"
        ? { action: "delay", value: question.proposed }
        : { action: "choose", option: question.proposed },
    );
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
      if (!this.lost && before === this.queue && revision !== this.stage.run.data.live?.revision)
        await this.request("data");
    }
  }
}
