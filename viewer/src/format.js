// Numbers and values as people read them.

const GROUPED = new Intl.NumberFormat("en");
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** @param {number} count */
function grouped(count) {
  return GROUPED.format(count);
}

/** @param {number} count @param {string} noun */
function counted(count, noun) {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * At most five characters, to fit inside a shape.
 * @param {number} count
 */
function compact(count) {
  return count < 10_000 ? String(count) : COMPACT.format(count);
}

/** @param {number | null | undefined} number @param {number} digits significant ones; whole digits are all kept */
function rounded(number, digits = 4) {
  if (number === null || number === undefined || Number.isNaN(number)) return "–";
  if (!Number.isFinite(number)) return number > 0 ? "∞" : "-∞";
  const size = Math.abs(number);
  if (size >= 1e15 || (size > 0 && size < 1e-5)) return Number(number.toPrecision(digits)).toExponential();
  return String(size >= 10 ** digits ? Math.round(number) : Number(number.toPrecision(digits)));
}

/** @param {number} share */
function percent(share) {
  return `${Math.round(100 * share)}%`;
}

/** @param {string} text @param {number} most */
function shortened(text, most) {
  const letters = [...text.slice(0, 2 * most + 2)];
  return letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : text;
}

/**
 * Reads "2.5" and "1/3", and leaves out any "+eps". Anything else is NaN.
 * @param {string} text
 */
function numberOf(text) {
  const [, above, below] = /^([^/]+?)(?:\/([^/+]+))?(?:\+[\d./]*eps)?$/.exec(text.replaceAll("_", "")) ?? [];
  return Number(above) / Number(below ?? 1);
}

/**
 * How many ε an exact number has: 2 for "5+2eps".
 * @param {string} text
 */
function epsilonsOf(text) {
  const [, sign, factor] = /([+-])([\d./]*)eps$/.exec(text) ?? [];
  return sign ? numberOf(sign + (factor || "1")) : 0;
}

/**
 * The least of 1, 2 and 5 times a power of ten that is at least `size`.
 * @param {number} size
 */
function roundStep(size) {
  const power = 10 ** Math.floor(Math.log10(size));
  return power * ([1, 2, 5].find((factor) => factor * power >= size) ?? 10);
}

/** The figures of a report, in the order in which the command prints them. */
const FIGURES = `firings utilisation mean_active interruptions tokens arrivals mean_length max_length marked mean_stay
  count mean sd min max p50 p90 p99`.split(/\s+/);

/** @param {Iterable<string>} keys */
function inFigureOrder(keys) {
  return [...new Set(keys)].sort((a, b) => FIGURES.indexOf(a) - FIGURES.indexOf(b));
}

/** @param {string} key */
function figureName(key) {
  return key === "tokens" ? "final tokens" : key.replaceAll("_", " ");
}

/**
 * The name of the model, for the files that the page saves.
 * @param {Run} run
 */
function stemOf(run) {
  return run.data.title.replace(/^.*[/\\]/, "").replace(/\.[^.]*$/, "") || "model";
}
