// Builds elements. A string always becomes a text node or an attribute's value, and never markup.

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} Attributes */

/**
 * A function among the attributes listens for the event of that name.
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
function html(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {Element} element @param {(Child | Child[])[]} children */
function fill(element, ...children) {
  element.replaceChildren();
  build(element, {}, children);
}

/**
 * Writes only a change, since any write has the browser paint again.
 * @param {Element} element
 * @param {string} text
 */
function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** @param {Element} element @param {string} name @param {string} value */
function setAttribute(element, name, value) {
  if (element.getAttribute(name) !== value) element.setAttribute(name, value);
}

/** Outlines on a square of 16. */
const ICONS = {
  first: "M3 3v10M13 3.5v9L6 8z",
  last: "M13 3v10M3 3.5v9L10 8z",
  back: "M10 3.5 5.5 8l4.5 4.5",
  forward: "M6 3.5 10.5 8 6 12.5",
  earlier: "M7.5 3.5 3 8l4.5 4.5M13 3.5 8.5 8l4.5 4.5",
  later: "M3 3.5 7.5 8 3 12.5M8.5 3.5 13 8l-4.5 4.5",
  play: "M4.5 2.5v11L13.5 8z",
  pause: "M4 3h2v10H4zM10 3h2v10h-2z",
  toBreak: "M1.5 8h6M5 5l3 3-3 3M12.5 5.5a2.5 2.5 0 1 0 .01 0",
  fromBreak: "M14.5 8h-6M11 5 8 8l3 3M3.5 5.5a2.5 2.5 0 1 0 .01 0",
  plus: "M8 3v10M3 8h10",
  minus: "M3 8h10",
  fit: "M2 6V2h4M10 2h4v4M14 10v4h-4M6 14H2v-4",
  close: "M4 4l8 8M12 4l-8 8",
  panes: "M2 3h12v10H2zM2 9.5h8M10 3v10",
  theme: "M8 2a6 6 0 1 0 .01 0M8 2v12M8 5h5M8 8h6M8 11h5",
  help: "M5.5 5.5a2.5 2.5 0 1 1 3.8 2.1C8.5 8.1 8 8.6 8 9.7M8 12.6v.1",
  lane: "M2 11h3V5h4v6h5",
  stop: "M8 4a4 4 0 1 0 .01 0",
  clock: "M8 1.5a6.5 6.5 0 1 0 .01 0M8 4.5V8l2.5 2",
};

/** @param {keyof typeof ICONS} name */
function icon(name) {
  return svg(
    "svg",
    { class: `icon ${name}`, viewBox: "0 0 16 16", "aria-hidden": "true" },
    svg("path", { d: ICONS[name] }),
  );
}

/** @param {string} label @param {() => unknown} click @param {Attributes} attributes */
function button(label, click, attributes = {}) {
  return html("button", { type: "button", click: () => click(), ...attributes }, label);
}

/**
 * @param {keyof typeof ICONS} name
 * @param {string} title
 * @param {() => unknown} click
 * @param {Attributes} attributes
 */
function iconButton(name, title, click, attributes = {}) {
  return html(
    "button",
    { type: "button", class: "plain", title, "aria-label": title, click: () => click(), ...attributes },
    icon(name),
  );
}

/** @param {Child[]} headings @param {HTMLTableRowElement[]} rows @param {string} kind */
function table(headings, rows, kind = "") {
  const head = html(
    "tr",
    {},
    headings.map((heading) => html("th", { scope: "col" }, heading)),
  );
  return html("table", { class: kind }, headings.length > 0 && html("thead", {}, head), html("tbody", {}, rows));
}

/** @param {(Child | Child[])[]} cells @param {Attributes} attributes */
function row(cells, attributes = {}) {
  return html(
    "tr",
    attributes,
    cells.map((cell) => html("td", {}, cell)),
  );
}

/** @param {(Child | Child[])[]} children */
function hint(...children) {
  return html("p", { class: "hint" }, ...children);
}

/**
 * A sentence of the engine's, in which backquotes mark what is typed.
 * @param {string} text
 */
function prose(text) {
  return text.split(/`([^`]*)`/).map((part, index) => (index % 2 ? html("code", {}, part) : part));
}

/** @param {string} name @param {string} type @param {string} text */
function download(name, type, text) {
  const address = URL.createObjectURL(new Blob([text], { type }));
  html("a", { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}

/**
 * Follows the pointer until it is released. `release` learns whether that was a drag or a click.
 * @param {PointerEvent} start
 * @param {(dx: number, dy: number, event: PointerEvent) => void} move by how far from the start
 * @param {(dragged: boolean) => void} release
 */
function followPointer(start, move, release = () => {}) {
  const listening = new AbortController();
  const { signal } = listening;
  let dragged = false;
  addEventListener(
    "pointermove",
    (event) => {
      const [dx, dy] = [event.clientX - start.clientX, event.clientY - start.clientY];
      dragged ||= Math.hypot(dx, dy) > 3;
      if (dragged) move(dx, dy, event);
    },
    { signal },
  );
  for (const type of ["pointerup", "pointercancel"]) {
    addEventListener(
      type,
      () => {
        listening.abort();
        release(dragged || type === "pointercancel");
      },
      { signal },
    );
  }
}

/**
 * A colour of the present theme, for drawing on a canvas.
 * @param {string} name
 */
function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}
