// A tab that is built when it comes into sight, and whose parts then follow the cursor. Its buttons stay in place
// while the run plays, so they can be pressed.

/** @typedef {(update: () => void) => void} Follow runs `update` now, and whenever the cursor or a choice changes */

/** Milliseconds between updates while playing. Text that changes faster cannot be read. */
const READING_PACE = 100;
const MOST_ROWS = 200;

/**
 * @param {Stage} stage
 * @param {string} title
 * @param {Change[]} changes those that have it built again, beside a new run
 * @param {(follow: Follow, rebuild: () => void) => (Child | Child[])[]} make
 * @returns {Tab}
 */
function panel(stage, title, changes, make) {
  const element = html("div", { class: "panel" });
  /** @type {(() => void)[] | undefined} */
  let updates;
  let updated = 0;

  function show() {
    if (element.closest("[hidden]")) return;
    updated = performance.now();
    if (updates) return updates.forEach((update) => update());
    const made = (updates = /** @type {(() => void)[]} */ ([]));
    const { scrollTop } = element;
    const focused = /** @type {HTMLElement} */ (document.activeElement);
    fill(element, ...make((update) => (made.push(update), update()), rebuild));
    element.scrollTop = scrollTop;
    if (element.contains(focused)) focused.focus();
  }
  function rebuild() {
    updates = undefined;
    show();
  }
  stage.on(["run", ...changes], rebuild);
  stage.on(["cursor"], () => (stage.playing && performance.now() - updated < READING_PACE) || show());
  stage.on(["playing", "breakpoints", "watched"], show);
  return { title, element, shown: show };
}

/**
 * A part that is built again whenever `stamp` changes.
 * @param {Follow} follow
 * @param {() => unknown} stamp
 * @param {() => (Child | Child[])[]} make
 */
function rebuilt(follow, stamp, make) {
  const element = html("div");
  /** @type {unknown} */
  let shown = element;
  follow(() => {
    const now = stamp();
    if (now !== shown) fill(element, ...make());
    shown = now;
  });
  return element;
}

/** @param {string} title @param {(Child | Child[])[]} children */
function section(title, ...children) {
  return html("section", { "aria-label": title }, html("h3", {}, title), ...children);
}

/** @param {Stage} stage @param {number} node */
function nodeLink(stage, node) {
  return button(stage.run.labelOf(node), () => stage.select(node), { class: "link name" });
}

/** @param {Follow} follow @param {HTMLButtonElement} element @param {() => boolean} pressed */
function toggle(follow, element, pressed) {
  follow(() => setAttribute(element, "aria-pressed", String(pressed())));
  return element;
}

/**
 * The buttons that break on a subject and that watch it.
 * @param {Stage} stage
 * @param {Subject} subject
 * @param {Follow} follow
 */
function subjectToggles(stage, subject, follow) {
  const { run } = stage;
  const hasValue = subject.kind === "location" || isPlace(run.nodes[subject.index]);
  return html(
    "span",
    { class: "toggles" },
    hasValue &&
      toggle(
        follow,
        iconButton("lane", `Watch ${nameOf(run, subject)} in the timeline and plots`, () => stage.toggleWatch(subject)),
        () => stage.watches(subject),
      ),
    toggle(
      follow,
      iconButton("stop", `Break when ${breakText(run, subject)}`, () => stage.toggleBreakpoint(subject)),
      () => stage.breaksOn(subject),
    ),
  );
}

/** @param {number} count */
function leftOut(count) {
  return count > MOST_ROWS && hint(`${grouped(count - MOST_ROWS)} more are not listed.`);
}
