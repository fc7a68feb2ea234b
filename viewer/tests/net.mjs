// Drawing, folding, dragging, layouts and export.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { test } from "node:test";
import {
  drawnNames,
  fromMenu,
  goToTime,
  keys,
  node,
  press,
  report,
  saved,
  scratch,
  tab,
  textOf,
  viewed,
} from "./harness.mjs";

const LINE = ["examples/production-line.hl", "--until", 200];
const FOLDED = ["buffer", "goods", "lathe", "press", "ship", "stock", "supply"];

const placesOf = (page) =>
  page
    .locator(".net-pane .node")
    .evaluateAll((nodes) => Object.fromEntries(nodes.map((one) => [one.dataset.name, one.getAttribute("transform")])));

/** The pairs of nodes whose shapes or names lie on each other. */
function overlaps(page) {
  return page.locator(".net-pane .node").evaluateAll((nodes) => {
    const parts = nodes.flatMap((one) =>
      [...one.querySelectorAll(".shape, .label")].map((part) => ({
        name: one.dataset.name,
        area: part.getBoundingClientRect(),
      })),
    );
    const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    return parts.flatMap((a) =>
      parts.filter((b) => a.name < b.name && meet(a.area, b.area)).map((b) => [a.name, b.name]),
    );
  });
}

async function drag(page, from, dx, dy) {
  await page.mouse.move(from.x, from.y);
  await page.mouse.down();
  await page.mouse.move(from.x + dx, from.y + dy, { steps: 2 });
  await page.mouse.up();
}

async function middleOf(page, name) {
  const { x, y, width, height } = await node(page, name).locator(".shape").boundingBox();
  return { x: x + width / 2, y: y + height / 2 };
}

async function assertMoved(page, name, from, dx, dy) {
  const to = await middleOf(page, name);
  assert(
    Math.hypot(to.x - from.x - dx, to.y - from.y - dy) < 1,
    `${name} went from ${from.x}, ${from.y} to ${to.x}, ${to.y}`,
  );
}

test("a net with segments", async (context) => {
  const page = await viewed(context, ...LINE);
  const load = async (path) => page.locator("input[type=file]").setInputFiles(path);

  await context.test("a box opens on a click, counts the tokens in it, and folds again", async () => {
    await goToTime(page, 30.5);
    assert.deepEqual(await drawnNames(page), FOLDED);
    const count = await node(page, "press").getAttribute("data-tokens");
    await node(page, "press").click();
    assert.equal((await drawnNames(page)).filter((name) => name.startsWith("press.")).length, 13);
    const inside = await page
      .locator('.net-pane [data-name^="press."]')
      .evaluateAll((nodes) => nodes.reduce((sum, { dataset }) => sum + Number(dataset.tokens), 0));
    assert(inside > 0 && inside === Number(count));
    assert.deepEqual(
      [
        await node(page, "press.work").locator(".letter").textContent(),
        await node(page, "press.inspect").locator(".letter").textContent(),
      ],
      ["I", "X"],
    );
    await page.locator('.fold[data-name="press"]').click();
    assert.deepEqual(await drawnNames(page), FOLDED);
  });

  await context.test("a search opens the way to a node", async () => {
    await keys(page, "/");
    await page.keyboard.type("lathe.men\n");
    assert.equal(await node(page, "lathe.mend").getAttribute("data-mark"), "selected");
    await fromMenu(page, "Open all groups");
    assert.equal((await drawnNames(page)).length, 31);
    assert.deepEqual(await overlaps(page), []);
    await keys(page, "f", "Escape");
    assert((await drawnNames(page)).includes("lathe"));
  });

  await context.test("the net pans and zooms about the pointer", async () => {
    const [before, size] = [await middleOf(page, "buffer"), await node(page, "buffer").boundingBox()];
    const pane = await page.locator(".net-pane").boundingBox();
    await drag(page, { x: pane.x + 5, y: pane.y + 5 }, 40, 30);
    await assertMoved(page, "buffer", before, 40, 30);
    await page.mouse.move(Math.round(before.x + 40), Math.round(before.y + 30));
    await page.mouse.wheel(0, -200);
    await page.waitForFunction(
      (width) => document.querySelector('[data-name="buffer"]').getBoundingClientRect().width > 1.3 * width,
      size.width,
    );
    await assertMoved(page, "buffer", before, 40, 30);
    await keys(page, "0");
    await assertMoved(page, "buffer", before, 0, 0);
  });

  await context.test("a dragged node stays, and its layout is saved and loaded", async (inner) => {
    const [before, automatic] = [await middleOf(page, "buffer"), await placesOf(page)];
    const arcs = () => page.locator(".arc .line").evaluateAll((lines) => lines.map((line) => line.getAttribute("d")));
    const straight = await arcs();
    await drag(page, before, 10, 70);
    await assertMoved(page, "buffer", before, 10, 70);
    assert.equal((await arcs()).filter((arc) => !straight.includes(arc)).length, 2);
    const dragged = await placesOf(page);
    assert.deepEqual({ ...dragged, buffer: automatic.buffer }, automatic);

    const { path, text } = await saved(page, () => fromMenu(page, "Save layout"));
    assert.equal(JSON.parse(text).version, 1);
    await fromMenu(page, "Lay out automatically");
    assert.deepEqual(await placesOf(page), automatic);
    await fromMenu(page, "Fold all groups");
    await load(path);
    await node(page, "press.work").waitFor();
    assert.deepEqual(await placesOf(page), dragged);
    assert.deepEqual(await placesOf(await viewed(inner, ...LINE, "--layout", path)), dragged);
  });

  await context.test("a file that is no layout is refused, with the cause", async () => {
    const before = await placesOf(page);
    const head = '"format": "horolog layout", "version"';
    for (const [text, cause] of [
      ["[]", "not a Horolog layout"],
      [`{${head}: 2}`, "version 2"],
      [`{${head}: 1, "positions": {"a": [1]}}`, "two numbers"],
    ]) {
      writeFileSync(scratch("bad.json"), text);
      await load(scratch("bad.json"));
      await page.locator(".toast", { hasText: cause }).waitFor();
    }
    assert.deepEqual(await placesOf(page), before);
  });

  await context.test("heat and statistics are the engine's", async () => {
    const { utilisation } = report("run", ...LINE).transitions["press.work"];
    await press(page, "Heat");
    assert.equal(await node(page, "press.work").locator(".caption").textContent(), `${Math.round(100 * utilisation)}%`);
    await tab(page, "Statistics");
    assert.match(await textOf(page, ".bottleneck"), /Busiest transition: press\.work[^]*Longest queue: buffer/);
    assert(
      (await page.getByRole("row", { name: "press.work" }).innerText()).includes(
        String(Number(utilisation.toPrecision(4))),
      ),
    );
  });

  await context.test("the SVG file stands by itself", async () => {
    const { text } = await saved(page, () => fromMenu(page, "Export as SVG"));
    const found = await page.evaluate((text) => {
      const file = new DOMParser().parseFromString(text, "image/svg+xml");
      return {
        labels: [...file.querySelectorAll("text")].map((label) => label.textContent),
        unpainted: file.querySelectorAll(":is(path, rect, ellipse):not([fill])").length,
      };
    }, text);
    for (const label of ["buffer", "inspect", "X", "stop"]) assert(found.labels.includes(label), label);
    assert.equal(found.unpainted, 0);
    assert.doesNotMatch(text, /var\(|color\(|class=/);
  });
});

test("a family opens beyond what dagre can lay out", async (context) => {
  const torus = ["benches/workloads/torus.hl", "--set", "W=32", "--steps", 100];
  const page = await viewed(context, ...torus);
  assert.deepEqual(await drawnNames(page), ["line", "serve"]);
  await fromMenu(page, "Open all groups");
  assert.equal(new Set(Object.values(await placesOf(page))).size, 2 * 32 * 32);

  // While it plays, the nodes are brought up to date in turn. When it stops, all must be.
  await keys(page, ..."]]]]]]]", "Space");
  await page.getByRole("button", { name: "Play", exact: true }).waitFor();
  const drawn = await page
    .locator(".net-pane .queue")
    .evaluateAll((queues) => queues.map(({ dataset }) => ({ ...dataset })));
  const { places } = report("run", ...torus, "viewer/tests/models/report-lines.hl");
  assert.deepEqual(
    drawn.map(({ name, tokens }) => [name, Number(tokens)]),
    Object.entries(places).map(([name, { tokens }]) => [name, tokens]),
  );
});

test("a family that is too large to list is one node", async (context) => {
  const page = await viewed(context, "benches/workloads/torus.hl", "--set", "W=100", "--steps", 100);
  await keys(page, "End");
  assert.deepEqual(await drawnNames(page), ["line", "serve"]);
  assert.equal(await node(page, "line").locator(".count").textContent(), "40K");
  await node(page, "serve").click();
  assert.match(await textOf(page, '[aria-label="Details"]'), /a family of 10,000/);
});

test("a source that keeps its own token is no bottleneck", async (context) => {
  const page = await viewed(context, "viewer/tests/models/gauge.hl", "--until", 100);
  await tab(page, "Statistics");
  assert.match(await textOf(page, ".bottleneck"), /Busiest transition: serve/);
});

test("nodes that a PNML file puts at one spot are set apart", async (context) => {
  const page = await viewed(context, "viewer/tests/models/one-spot.pnml");
  const shapes = await Promise.all(
    ["yes", "no", "below"].map((name) => node(page, name).locator(".shape").boundingBox()),
  );
  shapes.sort((a, b) => a.y - b.y);
  for (const index of [1, 2]) assert(shapes[index].y > shapes[index - 1].y + shapes[index - 1].height);
});
