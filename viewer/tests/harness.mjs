// Runs the binary that HOROLOG names, and opens its pages in the Chromium on the PATH.

import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

assert(process.env.HOROLOG, "set HOROLOG to the path of the binary");
const binary = resolve(process.env.HOROLOG);
const root = fileURLToPath(new URL("../..", import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "horolog-viewer-"));
const browser = await chromium.launch({
  executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
});
let pages = 0;

export async function finish() {
  await browser.close();
  rmSync(folder, { recursive: true });
}

export const scratch = (name) => join(folder, name);

/** Paths are from the root of the repository. A violation and a fault are results too. */
export function horolog(...call) {
  const { status, stdout, stderr } = spawnSync(binary, call.map(String), {
    cwd: root,
    encoding: "utf8",
    maxBuffer: 2 ** 28,
  });
  assert([0, 1, 3].includes(status), stderr);
  return stdout;
}

export const report = (...call) => JSON.parse(horolog(...call, "--json"));

/** Has a command write a page, and gives its address. */
export function written(...call) {
  const file = scratch(`page-${++pages}.html`);
  horolog(...call, "--out", file);
  return pathToFileURL(file).href;
}

/** `close` fails if the page has logged anything, or asked for anything but itself and its own server. */
export async function open(address, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1366, height: 768 }, reducedMotion: "reduce", ...options });
  const troubles = [];
  page.on("console", (message) => troubles.push(`console: ${message.text()}`));
  page.on("pageerror", (error) => troubles.push(error.stack));
  page.on("dialog", (dialog) => troubles.push(`dialog: ${dialog.message()}`));
  page.on("request", (request) => request.url().startsWith(address) || troubles.push(`request: ${request.url()}`));
  await page.goto(address);
  await page.waitForSelector("body[data-ready]").catch((error) => assert.fail([...troubles, error].join("\n")));
  async function close() {
    await page.close();
    assert.deepEqual(troubles, []);
  }
  return { page, close };
}

/** Opens a page for the length of a test. */
export async function opened(test, address, options) {
  const { page, close } = await open(address, options);
  test.after(close);
  return page;
}

export const viewed = (test, ...call) => opened(test, written("view", ...call));

/** Serves a model by hand for the length of a test. */
export async function served(test, ...call) {
  const server = spawn(binary, ["view", ...call, "--live", "--json", "--no-open"], {
    cwd: root,
    stdio: ["ignore", "pipe", "ignore"],
  });
  try {
    const [line] = await Promise.race([once(createInterface(server.stdout), "line"), once(server, "exit")]);
    const { page, close } = await open(JSON.parse(line).address);
    test.after(() => close().finally(() => server.kill()));
    return page;
  } catch (error) {
    server.kill();
    throw error;
  }
}

// What a user does and sees.

export const tab = (page, name) => page.getByRole("tab", { name }).click();
export const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
export const node = (page, name) => page.locator(`.net-pane .node[data-name="${name}"]`);
export const textOf = (page, selector) => page.locator(selector).innerText();
export const timeOf = (page) => page.getByLabel("Time", { exact: true }).inputValue();
export const stepOf = async (page) => Number((await textOf(page, ".step-count")).split(" ")[1].replaceAll(",", ""));
export const drawnNames = (page) =>
  page.locator(".net-pane .node").evaluateAll((nodes) => nodes.map(({ dataset }) => dataset.name).sort());
export const valueOf = (page, name) => textOf(page, `.state tr[title="${name}"] .value`);
export const cellsOf = (rows) =>
  rows.evaluateAll((all) => all.map(({ cells }) => [...cells].map((cell) => cell.textContent)));

/** The opacity of a canvas, by x and y. It reads a copy, since the browser remarks on a canvas that is read often. */
export async function opacityOf(canvas) {
  const { width, height, opacities } = await canvas.evaluate((original) => {
    const { width, height } = original;
    const pen = new OffscreenCanvas(width, height).getContext("2d");
    pen.drawImage(original, 0, 0);
    const { data } = pen.getImageData(0, 0, width, height);
    return {
      width,
      height,
      opacities: Array.from(
        data.filter((_, index) => index % 4 === 3),
        (opacity) => String.fromCharCode(opacity),
      ).join(""),
    };
  });
  return {
    width,
    column: (x) => Array.from({ length: height }, (_, y) => opacities.charCodeAt(y * width + Math.round(x))),
  };
}

export async function keys(page, ...pressed) {
  for (const key of pressed) await page.keyboard.press(key);
}

export async function goToTime(page, time) {
  await page.keyboard.press("g");
  await page.keyboard.type(`${time}\n`);
}

export async function fromMenu(page, action) {
  await press(page, "Layout ▾");
  await press(page, action);
}

/** The file that an action saves. */
export async function saved(page, act) {
  const [download] = await Promise.all([page.waitForEvent("download"), act()]);
  const path = scratch(download.suggestedFilename());
  await download.saveAs(path);
  return { path, text: readFileSync(path, "utf8") };
}
