// The net as an SVG file.

/** Drawing programs know little CSS, so each element takes what the styles give it as attributes. */
const PAINT = ["fill", "fill-opacity", "stroke", "stroke-width", "stroke-dasharray", "stroke-linejoin"];
const TYPE = ["font-family", "font-size", "font-weight", "text-anchor"];

/** @param {Drawing} drawing */
function svgText(drawing) {
  const pen = /** @type {CanvasRenderingContext2D} */ (
    html("canvas", { width: 1, height: 1 }).getContext("2d", { willReadFrequently: true })
  );
  /** @type {Map<string, string>} */
  const plain = new Map();
  /**
   * A mixed colour is computed in a notation that is too new for them.
   * @param {string} value
   */
  const plainColour = (value) => {
    if (!value.startsWith("color(")) return value;
    if (!plain.has(value)) {
      pen.fillStyle = value;
      pen.fillRect(0, 0, 1, 1);
      plain.set(value, `rgb(${pen.getImageData(0, 0, 1, 1).data.slice(0, 3).join(", ")})`);
    }
    return plain.get(value);
  };

  /** @param {Element} original @returns {Element[]} */
  const copy = (original) => {
    const style = getComputedStyle(original);
    if (style.display === "none" || original.tagName === "title" || original.matches(".halo, .stop")) return [];
    const made = /** @type {Element} */ (original.cloneNode());
    for (const name of made.getAttributeNames())
      if (name === "class" || name === "style" || name.startsWith("data-")) made.removeAttribute(name);
    if (original.tagName === "g") return [build(made, {}, [...original.children].map(copy))];
    const isText = original.tagName === "text";
    for (const name of isText ? ["fill", ...TYPE] : PAINT)
      build(made, { [name]: plainColour(style.getPropertyValue(name)) }, []);
    if (!isText) return [made];
    // XML has no way to write most control characters.
    const text = original.firstChild?.textContent?.toWellFormed().replace(/[\p{Cc}\ufffe\uffff]/gu, " ");
    return text ? [build(made, {}, [text])] : [];
  };

  const bounds = boundsOf(drawing.picture);
  const [x, y, width, height] = [bounds.x - 20, bounds.y - 12, bounds.width + 40, bounds.height + 24].map(Math.round);
  const root = svg(
    "svg",
    { viewBox: `${x} ${y} ${width} ${height}`, width, height },
    svg("rect", { x, y, width, height, fill: colour("paper") }),
    drawing.layers.flatMap(copy),
  );
  return `<?xml version="1.0" encoding="UTF-8"?>\n${new XMLSerializer().serializeToString(root)}\n`;
}
