// The E-net notation: the shape of each kind of node, and how it shows its state.

/**
 * @typedef {object} Showing what a shape shows at one moment
 * @property {string} phase
 * @property {string} caption above it
 * @property {number} tokens
 * @property {number} share of its delay that a transition has spent
 */

class Shape {
  /** @type {Showing} */
  showing = { phase: "", caption: "", tokens: -1, share: -1 };

  /**
   * @param {Pick<Box, "kind" | "label" | "labelWidth">} box
   * @param {{letter?: string, many?: boolean, capacity?: number | null}} options
   */
  constructor(box, { letter = "", many = false, capacity = null }) {
    const { x, y } = radii(box);
    const round = box.kind === "place" || box.kind === "queue";
    const boxed = box.kind === "group" || box.kind === "agent";
    /** @param {string} name @param {number} grow @param {number} shift */
    const outline = (name, grow = 0, shift = 0) =>
      round
        ? svg("ellipse", { class: name, cx: shift, cy: -shift, rx: x + grow, ry: y + grow })
        : svg("rect", {
            class: name,
            x: shift - x - grow,
            y: -shift - y - grow,
            width: 2 * (x + grow),
            height: 2 * (y + grow),
            rx: (box.kind === "agent" ? 14 : boxed ? 7 : 2) + grow,
          });
    this.kind = box.kind;
    this.single = box.kind === "place" && !many;
    this.limit = box.kind === "queue" && !many && capacity !== null && capacity < 1000 ? `/${capacity}` : "";
    this.height = 2 * y;
    this.caption = svg("text", { class: "caption", y: boxed ? 14 : -y - (many ? 10 : 7) });
    this.count = svg("text", { class: "count", y: 4.5 });
    this.progress = svg("rect", { class: "progress", x: -x, width: 2 * x, y, height: 0 });
    this.element = svg(
      "g",
      { class: `node ${box.kind}` },
      outline("halo", 4),
      (many || box.kind === "group") && outline("behind", 0, 3.5),
      outline("shape"),
      box.kind === "transition" && [
        this.progress,
        svg("path", {
          class: "hatch",
          d: "M-9-15l6-6M-9-9 3-21M-3-9l12-12M3-9l6-6M-9 15l6-6M-9 21 3 9M-3 21 9 9M3 21l6-6",
        }),
        svg("text", { class: "letter", y: 4.5 }, letter),
      ],
      box.kind === "transition" && svg("path", { class: "bolt", d: "M17-22l-6 10h4l-2 9 8-12h-4l3-7z" }),
      this.single && svg("circle", { class: "token", r: 6.5 }),
      round && !this.single && this.count,
      svg("text", { class: "label", y: boxed ? -3 : y + 16 }, box.kind === "group" ? `${box.label} ⊞` : box.label),
      this.caption,
      svg("circle", { class: "stop", cx: -x - (round ? 0 : 5), cy: -y + 3, r: 4.5 }),
    );
  }

  /** @param {Showing} next */
  show(next) {
    const { showing, element } = this;
    if (next.phase !== showing.phase) element.dataset.phase = next.phase;
    if (next.caption !== showing.caption) this.caption.textContent = next.caption;
    if (next.tokens !== showing.tokens) {
      element.dataset.tokens = String(next.tokens);
      this.count.textContent = compact(next.tokens) + this.limit;
    }
    if (next.share !== showing.share) {
      this.progress.setAttribute("y", String(this.height * (0.5 - next.share)));
      this.progress.setAttribute("height", String(this.height * next.share));
    }
    this.showing = next;
  }
}

/** @param {Run} run @param {Box} box */
function shapeOf(run, box) {
  const node = box.kind === "group" ? undefined : run.nodes[box.index];
  const shape = new Shape(box, {
    letter: node?.kind === "transition" ? node.type : "",
    many: node && node.count > 1,
    capacity: node && isPlace(node) ? node.capacity : null,
  });
  const title = node
    ? `${node.name}\n${kindText(node)}`
    : `${box.name}\n${counted(box.members.length, "node")}. Click to open.`;
  build(shape.element, { "data-name": box.name }, [svg("title", {}, title)]);
  return shape;
}

/**
 * What a box shows at a frame, but for the share of a delay. `firing` is the row that the share is taken from.
 * @param {Run} run
 * @param {Box} box
 * @param {number} frame
 */
function readBox(run, box, frame) {
  let [tokens, active, blocked, places] = [0, 0, 0, 0];
  /** @type {string} */
  let phase = "idle";
  for (const member of box.members) {
    const node = run.nodes[member];
    if (isPlace(node)) [tokens, places] = [tokens + run.lengthAt(member, frame), places + 1];
    else if (node.kind === "transition") {
      const activity = run.activityAt(member, frame);
      [phase, active, blocked] = [activity.phase, active + activity.active, blocked + activity.blocked];
    } else phase = run.doingAt(member, frame)?.kind ?? "idle";
  }
  if (box.kind === "group") {
    const parts = [places > 0 && `${compact(tokens)} ●`, places < box.members.length && `${compact(active)} active`];
    return { phase: active > 0 ? "active" : "idle", caption: parts.filter(Boolean).join(" · "), tokens };
  }
  const { count } = run.nodes[box.index];
  const family = `× ${grouped(count)}`;
  if (count > 1) return { phase, caption: active > 0 ? `${compact(active)} of ${compact(count)}` : family, tokens };
  if (box.kind === "agent")
    return { phase, caption: { step: "steps", delay: "busy", wait: "waits", done: "done" }[phase] ?? "", tokens };
  if (phase !== "active") return { phase, caption: phase === "idle" ? "" : phase, tokens };
  const others =
    (active > 1 ? `${compact(active)} active, ` : "") + (blocked > 0 ? `${compact(blocked)} blocked, ` : "");
  return { phase, caption: others, tokens, firing: run.activeOf(box.index).at(frame, 1)[0] };
}

/** The legend, for the sheet of keys. */
function notation() {
  /** @param {Box["kind"]} kind @param {string} label @param {Partial<Showing>} showing */
  const sample = (kind, label, showing, letter = "T") => {
    const shape = new Shape({ kind, label, labelWidth: 40 }, { letter });
    shape.show({ phase: "idle", caption: "", tokens: 0, share: 0, ...showing });
    const width = kind === "group" ? 140 : 92;
    return svg("svg", { class: "net", viewBox: `${-width / 2} -40 ${width} 82`, width }, shape.element);
  };
  return html(
    "section",
    {},
    html("h3", {}, "Notation"),
    html(
      "div",
      { class: "samples" },
      sample("place", "place", { tokens: 1 }),
      sample("queue", "queue", { tokens: 3 }),
      sample("transition", "idle", {}),
      sample("transition", "active", { phase: "active", share: 0.6, caption: "60%" }, "X"),
      sample("transition", "lacks room", { phase: "blocked", caption: "blocked" }, "Y"),
      sample("transition", "cut short", { phase: "interrupted", caption: "interrupted" }, "I"),
      sample("agent", "agent", { caption: "waits" }),
      sample("group", "folded", { caption: "4 ● · 1 active" }),
    ),
    hint(
      `${Object.entries(TRANSITION_USES)
        .map(([type, use]) => `${type} ${use}`)
        .join("; ")}. The place at the end of a dashed arc is chosen as the model runs.`,
    ),
  );
}
