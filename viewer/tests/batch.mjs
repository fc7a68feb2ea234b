// The page of a batch.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { test } from "node:test";
import { cellsOf, opened, report, scratch, textOf, written } from "./harness.mjs";

const BATCH = [
  "batch",
  "examples/call-centre.hl",
  "--until",
  100,
  "--runs",
  5,
  "--vary",
  "Calls=1,2,4",
  "--vary",
  "Operators=5,8",
];

test("a batch is plotted against each parameter, with its intervals", async (context) => {
  const page = await opened(context, written(...BATCH));
  const { points } = report(...BATCH);
  const chart = page.locator(".chart", { hasText: "callers" });
  const short = (number) => Number(number.toPrecision(4));

  const texts = points.map(
    ({ params, averages: { callers } }) =>
      `Calls = ${params.Calls}, Operators = ${params.Operators}: ${short(callers.mean)} [${callers.ci95.map(short).join(", ")}]`,
  );
  const marks = await chart.locator(".mark").evaluateAll((marks) =>
    marks.map((mark) => ({
      text: mark.textContent,
      spot: mark
        .getAttribute("d")
        .match(/[\d.]+/g)
        .map(Number),
    })),
  );
  assert.deepEqual(marks.map(({ text }) => text).sort(), texts.toSorted());
  const [a, b, c] = [0, 2, 4].map((point) => ({
    mean: points[point].averages.callers.mean,
    spot: marks.find(({ text }) => text === texts[point]).spot,
  }));
  const share = (of) => (of(b) - of(a)) / (of(c) - of(a));
  assert(Math.abs(share(({ spot }) => spot[0]) - 1 / 3) < 0.01);
  assert(Math.abs(share(({ spot }) => spot[1]) - share(({ mean }) => mean)) < 0.01);
  assert.equal(await chart.locator(".whiskers").count(), 2);

  const rows = await cellsOf(page.locator(".points tbody tr"));
  assert.deepEqual(
    rows.map((cells) => cells.slice(0, 3)),
    points.map(({ params }) => [params.Calls, params.Operators, "5"]),
  );
  points.forEach(({ transitions: { talk } }, index) =>
    assert(rows[index].includes(`${short(talk.utilisation)}[${talk.utilisation_ci95.map(short).join(", ")}]`)),
  );

  await page.getByRole("combobox", { name: "Against" }).selectOption("Operators");
  assert.equal(await chart.locator(".series").count(), 3);
  await page.locator(".choices > span select").selectOption("4");
  assert.deepEqual([await chart.locator(".series").count(), await page.locator(".points tbody tr").count()], [1, 2]);
});

test("a batch says how many runs a violation cut short", async (context) => {
  const model = scratch("late.hl");
  writeFileSync(model, "var late: Bool = false\nmain late := bernoulli(0.5) after 1\ninvariant OnTime: not late");
  const call = ["batch", model, "--runs", 20];
  const page = await opened(context, written(...call));
  assert.match(
    await textOf(page, ".notice span"),
    new RegExp(`^${report(...call).points[0].stopped} runs ended in a violation`),
  );
});
