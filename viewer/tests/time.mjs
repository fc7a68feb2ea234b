// The timeline, plots and histograms.

import assert from "node:assert/strict";
import { test } from "node:test";
import { goToTime, keys, opacityOf, press, stepOf, tab, textOf, timeOf, viewed } from "./harness.mjs";

const END = 7;

test("the views of time share the cursor", async (context) => {
  const page = await viewed(context, "viewer/tests/models/shop.hl");
  const canvas = page.locator(".lanes canvas");
  const lanes = () => page.locator(".lanes .lane-name").allInnerTexts();
  const area = await canvas.boundingBox();
  const xOf = (time) => area.x + (area.width * time) / END;

  await context.test("a lane is filled while its transition is active", async () => {
    assert.deepEqual((await lanes()).slice(0, 4), ["main", "cut", "pack", "sell"]);
    const { width, column } = await opacityOf(canvas);
    const filled = [0.5, 3.8, 4.2, 6.5].map((time) => column((width * time) / END)[1.5 * 22] > 0);
    assert.deepEqual(filled, [true, true, false, false]);
  });

  await context.test("a click seeks, and the line follows the keys", async () => {
    await page.mouse.click(xOf(4) + 2, area.y + 5);
    assert.equal(await timeOf(page), "4");
    await goToTime(page, 5.5);
    const line = await page.locator(".cursor-line:visible").boundingBox();
    assert(Math.abs(line.x + 1 - xOf(5.5)) < 1);
  });

  await context.test("plots take the timeline's zoom, and show what is watched", async () => {
    await goToTime(page, 3);
    const ticks = () => page.locator(".ticks:visible span").allInnerTexts();
    const whole = await ticks();
    await keys(page, "z", "z");
    const zoomed = await ticks();
    assert(Number(zoomed[0]) > 2 && Number(zoomed.at(-1)) < 5, zoomed.join());
    await tab(page, "Plots");
    await page.locator(".plot").first().waitFor();
    assert.deepEqual(await ticks(), zoomed);
    await keys(page, "a");
    assert.deepEqual(await ticks(), whole);
    const plot = (name) => page.locator(".plot", { has: page.locator(`[title="${name}"]`) });
    assert.equal(await plot("shelf").count(), 0);
    await press(page, "Watch shelf in the timeline and plots");
    assert.deepEqual(
      [await plot("shelf").locator(".plot-value").innerText(), await plot("belt").locator(".plot-value").innerText()],
      ["1", "2"],
    );
    const { width, column } = await opacityOf(plot("belt").locator("canvas"));
    const heights = [0.5, 3, 6.5].map(
      (time) => column(width - area.width * (1 - time / END)).filter((opacity) => opacity === 255).length,
    );
    assert.deepEqual(
      heights.map((height) => Math.round((3 * height) / heights[0])),
      [3, 2, 1],
    );
  });

  await context.test("a histogram counts the samples up to the cursor", async () => {
    await tab(page, "Histograms");
    assert.equal(await textOf(page, "figcaption"), "1 of 2 samples · mean 10 · last 10");
    await keys(page, "End");
    assert.equal(await textOf(page, "figcaption"), "2 of 2 samples · mean 15 · last 20");
  });
});

test("figures are easy to read, and do not mislead", async (context) => {
  const page = await viewed(context, "viewer/tests/models/gauge.hl", "--until", 100);

  await context.test("a Float keeps its exponent in sight", async () => {
    const value = page.locator('.state tr[title="drift"] .value');
    assert.deepEqual(
      [await value.innerText(), await value.getAttribute("title")],
      ["1.41421e-9", String(Math.SQRT2 / 1e9)],
    );
  });

  await context.test("the ruler of steps has round numbers, each at its step", async () => {
    await press(page, "time ⇄");
    await keys(page, "a");
    const ticks = page.locator(".ticks:visible span");
    assert.deepEqual((await ticks.allInnerTexts()).slice(0, 4), ["0", "20", "40", "60"]);
    const { x, y } = await ticks.nth(2).boundingBox();
    await page.mouse.click(x + 1, y + 5);
    assert.equal(await stepOf(page), 40);
  });

  await context.test("an empty bin has no bar", async () => {
    await tab(page, "Histograms");
    const drawn = await page
      .locator(".histogram .all")
      .evaluateAll((bars) => bars.map((bar) => bar.getTotalLength() > 0));
    assert.deepEqual(drawn, [true, ...Array(7).fill(false), true]);
  });
});
