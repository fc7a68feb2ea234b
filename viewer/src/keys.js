// The keyboard, and the sheet that lists it.

/** @typedef {{keys: Record<string, () => unknown>, text: string}} Command each key as `keyName` gives it */

/** @type {Record<string, string>} */
const KEY_NAMES = {
  " ": "Space",
  ArrowLeft: "←",
  ArrowRight: "→",
  ArrowUp: "↑",
  ArrowDown: "↓",
  Escape: "Esc",
  "=": "+",
};

/**
 * Shift is named only where the key does not show it.
 * @param {KeyboardEvent} event
 */
function keyName({ key, shiftKey }) {
  return (shiftKey && key.length > 1 ? "Shift " : "") + (KEY_NAMES[key] ?? key);
}

/**
 * Whether the focused element has its own use for a key.
 * @param {KeyboardEvent} event
 */
function isTaken({ target, key }) {
  if (!(target instanceof Element)) return false;
  if (target.closest("dialog, input:not([type=range], [type=checkbox])")) return true;
  if (target.matches("select")) return key !== "ArrowLeft" && key !== "ArrowRight";
  // Space presses a button that was reached by Tab. After a click, it goes on playing and pausing.
  return key === " " && target.matches("button, input") && reachedByKeys;
}

let reachedByKeys = false;

/**
 * Returns what opens the sheet.
 * @param {Record<string, Command[]>} sections
 */
function setUpKeys(sections) {
  const listed = Object.entries(sections).map(([title, commands]) =>
    html(
      "section",
      {},
      html("h3", {}, title),
      table(
        [],
        commands.map(({ keys, text }) => row([Object.keys(keys).map((key) => html("kbd", {}, key)), text])),
      ),
    ),
  );
  const open = () => showDialog("Keys and notation", html("div", { class: "columns" }, listed), notation());
  const actions = new Map(
    Object.values(sections)
      .flat()
      .flatMap(({ keys }) => Object.entries(keys)),
  ).set("?", open);

  addEventListener("pointerdown", () => (reachedByKeys = false));
  addEventListener("keydown", (event) => {
    if (event.key === "Tab") reachedByKeys = true;
    if (event.key === "Escape" && event.target instanceof HTMLInputElement) return event.target.blur();
    const action = actions.get(keyName(event));
    if (
      !action ||
      event.ctrlKey ||
      event.metaKey ||
      event.altKey ||
      isTaken(event) ||
      document.querySelector(":popover-open")
    )
      return;
    event.preventDefault();
    action();
  });
  return open;
}
