// Unpacks the tables of a run.

/** @typedef {Int8Array | Int16Array | Int32Array | Float64Array} Numbers */
/**
 * @template T
 * @typedef {{[K in keyof T]: T[K] extends Data.Column ? Numbers : T[K] extends Data.Values ? Values : T[K]}} Unpacked
 */

const COLUMN_TYPES = { i8: Int8Array, i16: Int16Array, i32: Int32Array, f64: Float64Array };

/**
 * Reading the pieces is quicker than `new Response(stream).arrayBuffer()`.
 * @param {string} base64
 */
async function inflate(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  const source = new ReadableStream({ start: (stream) => (stream.enqueue(bytes), stream.close()) });
  const reader = source.pipeThrough(new DecompressionStream("deflate")).getReader();
  const pieces = [];
  for (let read = await reader.read(); !read.done; read = await reader.read()) pieces.push(read.value);
  const whole = new Uint8Array(pieces.reduce((size, piece) => size + piece.length, 0));
  let filled = 0;
  for (const piece of pieces) {
    whole.set(piece, filled);
    filled += piece.length;
  }
  return whole.buffer;
}

/**
 * Most sums are frames, which take half the room as integers.
 * @param {Numbers} deltas
 */
function runningSums(deltas) {
  const whole = !(deltas instanceof Float64Array);
  const small = new Int32Array(whole ? deltas : []);
  let [sum, index] = [0, 0];
  while (index < small.length && (sum += small[index]) === (sum | 0)) small[index++] = sum;
  if (index === deltas.length) return small;
  const large = new Float64Array(deltas);
  for (index = 1; index < large.length; index++) large[index] += large[index - 1];
  return large;
}

/** @param {Data.Column} column @returns {Promise<Numbers>} */
async function unpackColumn({ type, delta, data }) {
  const numbers = new COLUMN_TYPES[type](await inflate(data));
  return delta ? runningSums(numbers) : numbers;
}

/** @param {Data.Values} values */
async function unpackValues({ floats, rows, texts }) {
  return new Values(...(await Promise.all([unpackColumn(floats), unpackColumn(rows), inflate(texts)])));
}

/** @template {object} T @param {T} packed @returns {Promise<Unpacked<T>>} */
async function unpackTable(packed) {
  const columns = Object.entries(packed).map(async ([name, column]) => {
    if (typeof column === "number") return [name, column];
    return [name, await ("floats" in column ? unpackValues(column) : unpackColumn(column))];
  });
  return Object.fromEntries(await Promise.all(columns));
}

class Values {
  /** @param {Numbers} floats @param {Numbers} rows @param {ArrayBuffer} texts */
  constructor(floats, rows, texts) {
    this.floats = floats;
    this.rows = rows;
    this.lines = once(() => new TextDecoder().decode(texts).split("\n"));
  }

  /** @param {number} row @param {Data.ValueType} type */
  text(row, type) {
    const float = this.floats[row];
    const listed = countUpTo(this.rows, row) - 1;
    if (this.rows[listed] === row) return this.lines()[listed];
    if (Number.isNaN(float)) return "undef";
    if (type === "bool") return float ? "true" : "false";
    return Array.isArray(type) ? type[float] : String(float);
  }
}
