// At every step, forwards and backwards, the page shows the state and the marking that the engine reports.

import assert from "node:assert/strict";
import { test } from "node:test";
import { report, viewed } from "./harness.mjs";

/** Presses a key until the cursor stops, and reads the page each time. */
function walk(page, key) {
  return page.evaluate((key) => {
    const all = (selector) => [...document.querySelectorAll(selector)];
    const listed = (selector) =>
      Object.fromEntries(all(selector).map((row) => [row.title, row.querySelector(".value").textContent]));
    const drawn = (node) => {
      const dot = node.querySelector(".token");
      return dot
        ? getComputedStyle(dot).display !== "none"
          ? "1"
          : "0"
        : node.querySelector(".count").textContent.split("/")[0];
    };
    const scrubber = document.querySelector(".scrubber input");
    const seen = [];
    do {
      seen.push({
        frame: scrubber.value,
        step: Number(document.querySelector(".step-count").textContent.split(" ")[1]),
        time: document.querySelector("input.time").value,
        state: listed(":is([aria-label=Variables], [aria-label=Inputs]) tr"),
        places: listed("[aria-label=Places] tr"),
        drawn: Object.fromEntries(all(".net-pane :is(.place, .queue)").map((node) => [node.dataset.name, drawn(node)])),
      });
      document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    } while (scrubber.value !== seen.at(-1).frame);
    return seen;
  }, key);
}

/** Gives the report of the whole run. */
async function agrees(context, steps, ...model) {
  const page = await viewed(context, ...model, "--steps", steps);
  const forwards = await walk(page, "ArrowRight");
  assert.deepEqual((await walk(page, "ArrowLeft")).reverse(), forwards);
  const texts = (part, text) => Object.fromEntries(Object.entries(part).map(([name, value]) => [name, text(value)]));
  let engine;
  for (let step = 1; step <= steps; step++) {
    engine = report("run", ...model, "--steps", step);
    const { time, state, places, drawn } = forwards.find((seen) => seen.step === step);
    const marking = texts(engine.places, ({ tokens }) => String(tokens));
    assert.deepEqual(
      { step, time, state, places, drawn },
      {
        step: engine.steps,
        time: engine.time,
        state: texts(engine.state, (value) => String(value ?? "undef")),
        places: marking,
        drawn: marking,
      },
    );
  }
  return engine;
}

test("a net with all five types of transition", async (context) => {
  const { transitions } = await agrees(context, 130, "examples/computer.hl");
  for (const name of ["submit", "dispatch", "route", "channel", "cpu", "finish"])
    assert(transitions[name].firings > 0, name);
  assert(transitions.cpu.interruptions > 0);
});

test("a net with timeouts and many servers", async (context) => {
  const { transitions } = await agrees(
    context,
    50,
    "examples/call-centre.hl",
    "--set",
    "Operators=2",
    "--set",
    "Patience=1",
  );
  assert(transitions.hang_up.firings > 0);
});

test("a machine with inputs, enumerations and times", (context) => agrees(context, 40, "examples/railroad.hl"));

test("an agent beside a net, at times with ε and thirds", async (context) => {
  assert.equal((await agrees(context, 10, "viewer/tests/models/shop.hl")).time, "19/3");
});
