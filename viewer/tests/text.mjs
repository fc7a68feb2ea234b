// Markup in a model or a PNML file stays text, wherever it shows.

import assert from "node:assert/strict";
import { test } from "node:test";
import { fromMenu, keys, node, saved, tab, textOf, viewed } from "./harness.mjs";

test("a PNML file and a model that are full of markup", async (context) => {
  const page = await viewed(context, "viewer/tests/models/markup.pnml", "viewer/tests/models/markup.hl");
  const assertNoMarkup = async () =>
    assert.deepEqual([await page.locator("img").count(), await page.locator("script").count()], [0, 2]);

  await context.test("the file's own positions are kept", async () => {
    const [from, move, to] = await Promise.all(
      ["from", "move", "__proto__"].map((name) => node(page, name).locator(".shape").boundingBox()),
    );
    assert(from.x > move.x + move.width && to.y > move.y + move.height);
  });

  await context.test("in the net, its details and its SVG", async () => {
    await node(page, "from").locator(".count").click();
    assert.equal(await textOf(page, ".panel .caption"), "</script><img src=x onerror=alert(1)>");
    const { text } = await saved(page, () => fromMenu(page, "Export as SVG"));
    const parts = await page.evaluate(
      (text) =>
        [...new DOMParser().parseFromString(text, "image/svg+xml").querySelectorAll("*")].map((part) => [
          part.tagName,
          part.textContent,
        ]),
      text,
    );
    assert.deepEqual(new Set(parts.map(([tag]) => tag)), new Set(["svg", "rect", "g", "path", "ellipse", "text"]));
    assert(parts.some(([tag, label]) => tag === "text" && label === `<!--<script> &amp; "'`));
    await keys(page, "/");
    await page.keyboard.type("<img");
    assert.match(await textOf(page, ".found"), /<img src=x/);
    await assertNoMarkup();
    await keys(page, "Escape");
  });

  await context.test("in the source, the messages and every other tab", async () => {
    await tab(page, "Source");
    await page.getByLabel("File").selectOption({ index: 1 });
    assert.equal(
      await textOf(page, '[data-line="1"] code'),
      "// </script><img src=x onerror=alert(1)> <!-- /*DATA*/ /*SCRIPT*/ $& </style>",
    );
    await keys(page, "End");
    await tab(page, "Verdicts");
    await page.locator(".message.error").getByRole("button", { name: "Explain" }).click();
    assert.match(await textOf(page, "dialog"), /<img src=x onerror=alert\(3\)>/);
    await assertNoMarkup();
    await keys(page, "Escape");
    for (const one of await page.getByRole("tab").all()) {
      await one.click();
      await assertNoMarkup();
    }
  });
});
