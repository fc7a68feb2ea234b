// Finds a node by its name.

const MOST_FOUND = 9;

/** @param {Stage} stage @param {(node: number) => void} reveal */
function finder(stage, reveal) {
  const field = html("input", {
    type: "search",
    placeholder: "Find a node  /",
    "aria-label": "Find a node",
    role: "combobox",
    spellcheck: "false",
  });
  const list = html("div", { class: "found", role: "listbox" });
  /** @type {number[]} */
  let found = [];
  let chosen = 0;

  function search() {
    const { nodes } = stage.run;
    const plain = (/** @type {string} */ text) => text.toLowerCase().replaceAll(" ", "");
    const wanted = plain(field.value);
    const matches = wanted
      ? drawnNodes(stage.run).filter((node) =>
          plain(`${nodes[node].name}\n${nodes[node].caption ?? ""}`).includes(wanted),
        )
      : [];
    found = leastOf(matches, MOST_FOUND, (a, b) => nodes[a].name.length - nodes[b].name.length || a - b);
    chosen = 0;
    show();
  }

  function show() {
    const options = found.map((node, index) => {
      const { name, caption, kind } = stage.run.nodes[node];
      const attributes = { role: "option", "aria-selected": String(index === chosen), pointerdown: () => go(node) };
      return html(
        "div",
        attributes,
        html("span", { class: "name" }, caption ? `${name} (${caption})` : name),
        html("small", {}, kind),
      );
    });
    fill(list, options, field.value.trim() !== "" && found.length === 0 && hint("No node has that in its name."));
  }

  /** @param {number} node */
  function go(node) {
    field.blur();
    reveal(node);
  }

  field.addEventListener("input", search);
  field.addEventListener("blur", () => {
    field.value = "";
    search();
  });
  field.addEventListener("keydown", (event) => {
    if (found.length === 0) return;
    if (event.key === "Enter") go(found[chosen]);
    if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
    event.preventDefault();
    chosen = (chosen + (event.key === "ArrowDown" ? 1 : found.length - 1)) % found.length;
    show();
  });
  return { field, element: html("div", { class: "finder" }, field, list) };
}
