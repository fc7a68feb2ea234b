// Moving the cursor, and what the page says at it.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  cellsOf,
  goToTime,
  horolog,
  keys,
  node,
  opacityOf,
  opened,
  press,
  report,
  scratch,
  stepOf,
  tab,
  textOf,
  timeOf,
  valueOf,
  viewed,
  written,
} from "./harness.mjs";

const SHOP = "viewer/tests/models/shop.hl";

async function playUntilPaused(page) {
  await keys(page, ..."]]]]]", "Space");
  await page.getByRole("button", { name: "Play", exact: true }).waitFor();
}

test("one run, from many sides", async (context) => {
  const page = await viewed(context, SHOP);
  const caption = (name) => node(page, name).locator(".caption").textContent();

  await context.test("instants go both ways, and tell 5 from 5+ε", async () => {
    const times = [];
    for (const key of [...Array(7).fill("Shift+ArrowRight"), ...Array(3).fill("Shift+ArrowLeft")]) {
      await keys(page, key);
      times.push(await timeOf(page));
    }
    assert.deepEqual(times, ["0", "1", "2", "4", "5+eps", "6", "19/3", "6", "5+eps", "4"]);
    for (const [time, phase] of [
      ["5", "0"],
      ["5+eps", "1"],
      ["6.3", "1"],
      ["19/3", "2"],
    ]) {
      await goToTime(page, time);
      assert.deepEqual([await timeOf(page), await valueOf(page, "phase")], [time, phase]);
    }
    assert.match(await textOf(page, '.state tr[title="phase"]'), /was 1/);
    await goToTime(page, "soon");
    assert.match(await textOf(page, ".toast"), /is not a time/);
    assert.equal(await timeOf(page), "19/3");
  });

  await context.test("a transition says in words what state it is in", async () => {
    await goToTime(page, "1.5");
    assert.deepEqual([await caption("cut"), await caption("pack"), await caption("sell")], ["15%", "50%", ""]);
    await goToTime(page, "4");
    assert.deepEqual([await caption("cut"), await caption("pack")], ["interrupted", "blocked"]);
  });

  await context.test("a click gives a place's tokens, and a transition's reasons", async () => {
    await node(page, "belt").click();
    assert.deepEqual(
      (await cellsOf(page.locator(".tokens tbody tr"))).map((cells) => cells.slice(1)),
      [
        ["20", "true", "0", "claimed"],
        ["30", "false", "0", ""],
      ],
    );
    await node(page, "pack").click();
    assert.match(await textOf(page, '[aria-label="Why it cannot end"]'), /room in shelf/);
    await node(page, "sell").click();
    assert.match(await textOf(page, '[aria-label="Why it cannot start now"]'), /open/);
    await keys(page, "Escape");
  });

  await context.test("the source marks the agent's statement", async () => {
    assert.match(await textOf(page, ".state .agent"), /CT > 5/);
    await tab(page, "Source");
    const marked = () => page.locator('.line:has([data-name="main"]) code').textContent();
    assert.equal(await marked(), "  await CT > 5");
    await goToTime(page, "3");
    assert.equal(await marked(), "  wait 4");
    await tab(page, "Net");
  });

  await context.test("breakpoints stop playing, and can be leapt to both ways", async () => {
    await keys(page, "Home");
    await press(page, "Break when phase changes");
    await press(page, "Break when stopped gains or loses a token");
    await node(page, "pack").click();
    await keys(page, "b", "Escape");
    const stops = [];
    for (let count = 0; count < 4; count++) {
      await playUntilPaused(page);
      stops.push([await timeOf(page), await textOf(page, ".toast")]);
    }
    assert.deepEqual(stops, [
      ["1", "Break: pack fires."],
      ["4", "Break: stopped gains or loses a token."],
      ["5+eps", "Break: phase changes."],
      ["6", "Break: pack fires."],
    ]);
    await keys(page, "N", "N");
    assert.equal(await timeOf(page), "4");
    await tab(page, "Breaks");
    await press(page, "Do not break on phase");
    await keys(page, "n");
    assert.equal(await timeOf(page), "6");
  });

  await context.test("the scrubber and the list of steps move the same cursor", async () => {
    await page.getByRole("slider").fill("0");
    assert.equal(await stepOf(page), 0);
    await tab(page, "Steps");
    await page.getByRole("row", { name: "cut is interrupted" }).click();
    assert.equal(await timeOf(page), "4");
    assert.match(await textOf(page, ".narration"), /cut is interrupted/);
  });

  await context.test("the sheet of keys opens, and the theme switches", async () => {
    const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await paper();
    await keys(page, "t", "?");
    assert.notEqual(await paper(), light);
    assert.match(await textOf(page, "dialog"), /play or pause/);
  });
});

test("a token travels along its arcs, and is counted when it arrives", async (context) => {
  const page = await opened(context, written("view", SHOP), { reducedMotion: "no-preference" });
  await node(page, "pack").click();
  await keys(page, "b", "n", "ArrowLeft");
  await page.clock.install();
  await page.clock.pauseAt(Date.now() + 60_000);
  await keys(page, "ArrowRight");
  const dotX = async () => {
    const { width, column } = await opacityOf(page.locator(".flights"));
    return [...Array(width).keys()].find((x) => column(x).some(Boolean)) ?? null;
  };
  const middle = async (name) => {
    const { x, width } = await node(page, name).locator(".shape").boundingBox();
    return x + width / 2;
  };
  const places = [await middle("belt")];
  for (const milliseconds of [110, 210]) {
    await page.clock.runFor(milliseconds);
    places.push(await dotX(), await middle(places.length > 1 ? "shelf" : "pack"));
    assert(!places.includes(null));
    assert.equal(await node(page, "shelf").getAttribute("data-tokens"), "0");
  }
  assert.deepEqual(
    places,
    places.toSorted((a, b) => a - b),
  );
  await page.clock.runFor(200);
  assert.deepEqual([await dotX(), await node(page, "shelf").getAttribute("data-tokens")], [null, "1"]);
});

test("a counterexample plays up to its violation", async (context) => {
  const replay = scratch("fischer.replay");
  horolog("explore", "examples/fischer.hl", "--set", "Wait=1", "--set", "N=2", "--counterexample", replay);
  const engine = report("run", "examples/fischer.hl", "--replay", replay);
  const page = await viewed(context, "examples/fischer.hl", "--replay", replay);
  assert.match(await textOf(page, ".notice.bad"), /Mutex is violated/);
  await playUntilPaused(page);
  assert.equal(await textOf(page, ".toast"), "Break: Mutex is violated.");
  assert.deepEqual(
    [await stepOf(page), await valueOf(page, "critical(1)"), await valueOf(page, "critical(2)")],
    [engine.steps, "true", "true"],
  );

  await keys(page, "Home");
  await tab(page, "Verdicts");
  const { t } = engine.requirements.Mutex.witness;
  await press(page, `t = ${t}`);
  assert.equal(await timeOf(page), t);
});

test("a window of a run says so, and shows the engine's state", async (context) => {
  const page = await viewed(context, "examples/computer.hl", "--steps", 900, "--from-step", 500);
  assert.match(await textOf(page, ".notice.info"), /--from/);
  await keys(page, "PageDown", "PageDown");
  const step = await stepOf(page);
  assert(step > 500);
  assert.equal(await valueOf(page, "jobs"), String(report("run", "examples/computer.hl", "--steps", step).state.jobs));
});
