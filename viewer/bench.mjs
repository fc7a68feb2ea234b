// Times the page in Chromium. Run it on a quiet machine:  HOROLOG=../target/release/horolog npm run bench [-- NAME…]

import { statSync } from "node:fs";
import { drawnNames, finish, fromMenu, keys, open, tab, textOf, written } from "./tests/harness.mjs";

const quantile = (numbers, share) => numbers.toSorted((a, b) => a - b)[Math.floor(share * (numbers.length - 1))];
const spread = (numbers) =>
  `median ${quantile(numbers, 0.5).toFixed(1)} ms, 95% ${quantile(numbers, 0.95).toFixed(1)} ms, worst ${quantile(numbers, 1).toFixed(1)} ms`;

/** Opens a page, and says how long it took from the start of navigation until it was painted. */
async function timedOpening(...call) {
  const address = written("view", ...call);
  const opening = await open(address, { reducedMotion: "no-preference" });
  const took = await opening.page.evaluate(
    () => new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now())))),
  );
  const size = statSync(new URL(address)).size / 1e6;
  console.log(
    `${call.join(" ")}\n  ${size.toFixed(1)} MB, ${await textOf(opening.page, ".step-count")}, opens in ${took.toFixed(0)} ms`,
  );
  for (const notice of await opening.page.locator(".notice span").allInnerTexts()) console.log(`  "${notice}"`);
  return opening;
}

/** From the scrubber's event until the page has been painted, for scattered places. */
function seeks(page) {
  return page.evaluate(async () => {
    const scrubber = document.querySelector(".scrubber input");
    const times = [];
    for (let seek = 1; seek <= 100; seek++) {
      await new Promise(requestAnimationFrame);
      const start = performance.now();
      scrubber.valueAsNumber = Math.floor(((seek * 0.618034) % 1) * scrubber.max);
      scrubber.dispatchEvent(new Event("input"));
      await new Promise((done) => setTimeout(done));
      times.push(performance.now() - start);
    }
    return times;
  });
}

/** The gaps between the pictures of five seconds' play. */
async function play(page) {
  await keys(page, "Home", "Space");
  const gaps = await page.evaluate(async () => {
    const times = [await new Promise(requestAnimationFrame)];
    while (times.at(-1) - times[0] < 5000) times.push(await new Promise(requestAnimationFrame));
    return times.slice(1).map((time, index) => time - times[index]);
  });
  await keys(page, "Space");
  return `${((1000 * gaps.length) / gaps.reduce((a, b) => a + b)).toFixed(0)} pictures a second; gaps: ${spread(gaps)}`;
}

const BENCHMARKS = {
  async million() {
    for (const model of ["examples/computer.hl", "examples/fischer.hl", "benches/workloads/mm1.hl"]) {
      const { page, close } = await timedOpening(model, "--steps", 1_000_000);
      console.log(`  seeks: ${spread(await seeks(page))}`);
      await tab(page, "Plots");
      console.log(`  seeks, with plots: ${spread(await seeks(page))}`);
      await close();
    }
  },

  async smooth() {
    const { page, close } = await timedOpening("benches/workloads/torus.hl", "--set", "W=16", "--steps", 100_000);
    await fromMenu(page, "Open all groups");
    for (const faster of ["", "]]]]", "]]"]) {
      await keys(page, ...faster);
      console.log(
        `  ${(await drawnNames(page)).length} nodes at ${await page.getByLabel("Speed").inputValue()}×: ${await play(page)}`,
      );
    }
    await close();
  },

  async torus() {
    const { page, close } = await timedOpening("benches/workloads/torus.hl", "--set", "W=1000");
    console.log(`  drawn: ${(await drawnNames(page)).join(", ")}\n  seeks: ${spread(await seeks(page))}`);
    await close();
  },

  async window() {
    await (await timedOpening("benches/workloads/mm1.hl", "--steps", 20_000_000)).close();
  },
};

try {
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS))
    await BENCHMARKS[name]();
} finally {
  await finish();
}
