// Stepping by hand, against the real engine.

import assert from "node:assert/strict";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { keys, press, report, saved, scratch, served, stepOf, textOf, timeOf, valueOf } from "./harness.mjs";

test("a run by hand", async (context) => {
  const model = scratch("counter.hl");
  copyFileSync(new URL("models/counter.hl", import.meta.url), model);
  const page = await served(context, model);
  /** Does something that the engine answers, and waits until the page shows the answer. */
  async function act(deed) {
    await Promise.all([page.waitForResponse((response) => response.url().endsWith("/act")), deed()]);
    await page.locator('[aria-busy="false"]').waitFor();
  }
  const choose = (name) => act(() => page.locator(".options").getByRole("button", { name }).click());
  const enter = (label, text) =>
    act(async () => (await page.getByLabel(label, { exact: true }).fill(text), keys(page, "Enter")));
  async function stepUntilAsked(selector) {
    for (let steps = 0; (await page.locator(selector).count()) === 0; steps++) {
      assert(steps < 20, `never asked for ${selector}`);
      await act(() => keys(page, "p"));
    }
  }

  await context.test("the user picks who goes next, and undoes it", async () => {
    await choose("Writer(2)");
    assert.equal(await valueOf(page, "last"), "2");
    await act(() => keys(page, "u"));
    assert.deepEqual([await valueOf(page, "last"), await stepOf(page)], ["0", 0]);
    await choose("Writer(2)");
    await choose("Writer(1)");
    assert.equal(await valueOf(page, "last"), "1");
  });

  await context.test("a candidate and a delay", async () => {
    await stepUntilAsked('.options button:has-text("3")');
    await choose("3");
    assert.equal(await valueOf(page, "picked"), "3");
    await stepUntilAsked('[aria-label="Delay"]');
    await enter("Delay", "9");
    assert.match(await textOf(page, ".trouble"), /5/);
    await enter("Delay", "7/3");
    assert.equal(await timeOf(page), "10/3");
  });

  await context.test("running on to a condition, and setting an input", async () => {
    await enter("Condition", "cuont = 4");
    assert.match(await textOf(page, ".trouble"), /cuont/);
    await enter("Condition", "count = 4");
    assert.equal(await page.locator(".trouble").count(), 0);
    assert.deepEqual([await valueOf(page, "count"), await timeOf(page)], ["4", "14"]);
    await act(() => page.locator(".hand").getByLabel("go").selectOption("true"));
    await enter("Condition", "seen");
    assert.deepEqual([await valueOf(page, "seen"), await timeOf(page)], ["true", "14"]);
  });

  await context.test("the saved replay repeats the run", async () => {
    const { path } = await saved(page, () => page.getByRole("link", { name: "Save as a replay" }).click());
    const { state, steps } = report("run", model, "--replay", path);
    assert.deepEqual([state.last, state.picked, state.seen, steps], [1, 3, true, await stepOf(page)]);
  });

  await context.test("a parameter starts the run again", async () => {
    await enter("Step", "5");
    await enter("Condition", "count > 5");
    await act(() => press(page, "Step"));
    assert.equal(await valueOf(page, "count"), "15");
  });

  await context.test("saving the model shows its errors, or reloads it", async () => {
    const text = readFileSync(model, "utf8");
    writeFileSync(model, `${text}var extra: Int = <b>\n`);
    assert.match(await textOf(page, ".trouble"), /var extra: Int = <b>/);
    writeFileSync(model, `${text}var extra: Int = 42\n`);
    assert.equal(await valueOf(page, "extra"), "42");
    assert.equal(await page.locator(".trouble").count(), 0);
  });
});

test("what is done before the engine has answered", async (context) => {
  const model = scratch("hurry.hl");
  writeFileSync(
    model,
    `external level: Real = 2 * CT
     var a: Int = 0; var b: Int = 0
     main { wait [1, 1.5]; choose x in 1..3 do a := x; choose x in 1..3 do b := x }
     ndr = min`,
  );
  const page = await served(context, model);
  const actions = [];
  page.on("request", (request) => request.method() === "POST" && actions.push(request.postDataJSON().action));
  const shows = (name, value) => page.locator(`.state tr[title="${name}"] .value:text-is("${value}")`).waitFor();

  await context.test("each `p` takes the proposal of its own question", async () => {
    await page.evaluate(() => {
      for (const key of "pp") document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    });
    await shows("a", 1);
    assert.equal(await page.locator(".trouble").count(), 0);
  });

  await context.test("a second click does not answer a question that was never seen", async () => {
    await page
      .locator(".options button")
      .last()
      .evaluate((option) => {
        option.click();
        option.click();
      });
    await shows("b", 3);
    await keys(page, "u");
    await shows("b", 0);
    assert.deepEqual(actions, ["delay", "choose", "choose", "undo"]);
  });

  await context.test("an input without a value says that a formula gives it", async () => {
    assert.equal(await page.locator(".hand").getByLabel("level").getAttribute("placeholder"), "a formula");
  });
});
