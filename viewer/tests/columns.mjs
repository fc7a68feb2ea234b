// Unpacking a column, where no run that is short enough for a test leads.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { deflateSync } from "node:zlib";

const source = readFileSync(new URL("../src/run/columns.js", import.meta.url), "utf8");
const unpackColumn = new Function(`${source}; return unpackColumn`)();

test("sums may outgrow 32 bits, and a column may come in many pieces", async () => {
  for (const [type, deltas] of [
    ["i8", new Int8Array()],
    ["i32", Int32Array.of(2 ** 31 - 1, 1, -5)],
    ["f64", Float64Array.of(2 ** 40, 0.5)],
    ["i16", Int16Array.from({ length: 100_000 }, (_, index) => (index % 7) - 2)],
  ]) {
    let sum = 0;
    const sums = await unpackColumn({ type, delta: true, data: deflateSync(deltas).toString("base64") });
    assert.deepEqual(
      [...sums],
      Array.from(deltas, (delta) => (sum += delta)),
    );
  }
});
