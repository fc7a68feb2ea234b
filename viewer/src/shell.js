// The furniture of the page: panes with tabs, the bars between them, the theme, and passing messages.

/**
 * @typedef {object} Tab
 * @property {string} title
 * @property {HTMLElement} element
 * @property {Child[]} [tools] shown beside the tabs while it is chosen
 * @property {() => boolean} [applies] whether this run has anything for it
 * @property {() => void} [shown] called when it comes into sight
 */

class Pane {
  /** @param {string} name @param {Tab[]} tabs */
  constructor(name, tabs) {
    this.tabs = tabs;
    this.chosen = tabs[0];
    this.buttons = tabs.map((tab) => button(tab.title, () => this.choose(tab), { role: "tab" }));
    this.tools = html("div", { class: "tools" });
    for (const { element, title } of tabs) build(element, { role: "tabpanel", "aria-label": title, hidden: true }, []);
    const bar = html("div", { class: "tab-bar" }, html("div", { role: "tablist" }, this.buttons), this.tools);
    this.element = html(
      "section",
      { class: `pane ${name}` },
      bar,
      tabs.map((tab) => tab.element),
    );
  }

  get offered() {
    return this.tabs.filter((tab) => tab.applies?.() ?? true);
  }

  /**
   * With no tab, keeps the chosen one if it still applies.
   * @param {Tab} wanted
   */
  choose(wanted = this.chosen) {
    const { offered } = this;
    this.chosen = offered.includes(wanted) ? wanted : offered[0];
    this.tabs.forEach((tab, index) => {
      this.buttons[index].hidden = !offered.includes(tab);
      this.buttons[index].ariaSelected = String(tab === this.chosen);
      tab.element.hidden = tab !== this.chosen;
    });
    if (this.tools.firstChild !== (this.chosen.tools?.[0] ?? null)) fill(this.tools, this.chosen.tools ?? []);
    this.chosen.shown?.();
  }

  next() {
    const { offered } = this;
    this.choose(offered[(offered.indexOf(this.chosen) + 1) % offered.length]);
  }
}

/**
 * A bar that sizes the pane after it.
 * @param {HTMLElement} pane
 * @param {"width" | "height"} side
 */
function splitter(pane, side) {
  const size = () => pane.getBoundingClientRect()[side];
  const resize = (/** @type {number} */ pixels) => (pane.style.flexBasis = `${Math.max(34, pixels)}px`);
  return html("div", {
    class: `splitter ${side}`,
    role: "separator",
    "aria-orientation": side === "width" ? "vertical" : "horizontal",
    pointerdown(/** @type {PointerEvent} */ event) {
      event.preventDefault();
      const before = size();
      followPointer(event, (dx, dy) => resize(before - (side === "width" ? dx : dy)));
    },
  });
}

/**
 * Follows the system's theme until the user picks one. Returns what switches it.
 * @param {() => void} changed
 */
function setUpTheme(changed) {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  dataset.theme = system.matches ? "dark" : "light";
  /** @param {boolean} dark */
  const set = (dark) => {
    dataset.theme = dark ? "dark" : "light";
    changed();
  };
  system.addEventListener("change", () => set(system.matches));
  return () => set(dataset.theme === "light");
}

/** @param {Child[]} children */
function masthead(...children) {
  return html("header", {}, html("span", { class: "brand" }, icon("clock"), "Horolog"), children);
}

const toaster = html("div", { class: "toast", role: "status" });
let toastTimer = 0;

/** @param {string} text */
function toast(text) {
  toaster.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (toaster.textContent = ""), 2500 + 40 * text.length);
}

/**
 * Shows something over the page, until it is closed.
 * @param {string} title
 * @param {(Child | Child[])[]} children
 */
function showDialog(title, ...children) {
  const dialog = html("dialog", { "aria-label": title });
  fill(
    dialog,
    html(
      "div",
      {},
      html(
        "h2",
        {},
        title,
        iconButton("close", "Close", () => dialog.close()),
      ),
      ...children,
    ),
  );
  dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}

/**
 * A button that opens a list of actions.
 * @param {string} label
 * @param {[string, () => unknown][]} actions
 */
function menu(label, actions) {
  const list = html("div", { class: "menu", popover: "auto" });
  fill(
    list,
    actions.map(([text, act]) =>
      button(text, () => {
        list.hidePopover();
        act();
      }),
    ),
  );
  const opener = button(`${label} ▾`, () => {
    const { right, bottom } = opener.getBoundingClientRect();
    Object.assign(list.style, { right: `${innerWidth - right}px`, top: `${bottom + 4}px` });
  });
  opener.popoverTargetElement = list;
  return html("span", {}, opener, list);
}
