// Makes pages with the real command, and opens them in Chromium: CHROMIUM names it if it is not on the PATH.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after, afterEach } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";

const { chromium } = createRequire(new URL("../../viewer/package.json", import.meta.url))("playwright-core");

export const build = resolve(process.env.BUILD ?? "build");
export const scratch = mkdtempSync(join(tmpdir(), "sonde-viewer-"));
execFileSync("php", ["tests/viewer/fixtures.php", scratch]);

const browser = await chromium.launch({
  executablePath:
    process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
  args: [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
  ],
});
const problems = [];

// Every test also checks that its pages raised no error and asked for nothing but themselves.
afterEach(async () => {
  await Promise.all(browser.contexts().map((context) => context.close()));
  assert.deepEqual(problems.splice(0), []);
});

after(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true });
});

export function sonde(...args) {
  return spawnSync(join(build, "sonde"), args, { cwd: scratch, encoding: "utf8", maxBuffer: 1 << 30 });
}

let pages = 0;

/** Runs a verb with --html, and returns the page's path. */
export function html(verb, ...args) {
  const path = join(scratch, `${++pages}.html`);
  const { status, stderr } = sonde(verb, "--html", path, ...args);
  assert.equal(status, 0, stderr);
  return path;
}

export async function open(path, fragment = "", options = {}) {
  const context = await browser.newContext({
    viewport: { width: 1400, height: 900 },
    offline: true,
    timezoneId: "UTC",
    ...options,
  });
  const page = await context.newPage();
  const url = pathToFileURL(path).href;
  page.on("pageerror", (error) => problems.push(error.stack));
  page.on("console", (message) => problems.push(message.text()));
  page.on("request", (request) => request.url().startsWith(url) || problems.push(`Requested ${request.url()}`));
  await page.goto(url + fragment);
  await page.locator("main > *").waitFor();
  return page;
}

/** Waits until `read` gives the expected value, or text that matches it. */
export async function eventually(read, expected) {
  for (const deadline = Date.now() + 10_000; ; await sleep(25)) {
    const actual = await read();
    try {
      return expected instanceof RegExp ? assert.match(actual, expected) : assert.deepEqual(actual, expected);
    } catch (error) {
      if (Date.now() > deadline) {
        throw error;
      }
    }
  }
}

export function shows(page, selector, expected) {
  return eventually(
    async () => (await page.locator(selector).allInnerTexts()).join("\n").replace(/\s+/g, " ").trim(),
    expected,
  );
}

export function press(page, name) {
  return page.getByRole("button", { name, exact: true }).click();
}

/** The text of each cell of the main table. */
export function rows(page) {
  return page
    .locator("main tbody tr")
    .evaluateAll((all) => all.map((row) => [...row.cells].map((cell) => cell.textContent)));
}

const rowHeight = 20;

/** A graph, whose boxes are found by their row and a share of its width. Negative rows count from the bottom. */
export function graph(page, name = "Flame graph") {
  const element = page.getByRole("application", { name, exact: true });
  const canvas = element.locator("canvas");
  const at = async (row, share) => {
    const { width, height } = await canvas.boundingBox();
    return { x: share * width, y: (row < 0 ? height : 0) + (row + 0.5) * rowHeight };
  };
  return {
    element,
    click: async (row, share) => canvas.click({ position: await at(row, share) }),
    async has(row, share, tooltip) {
      await canvas.hover({ position: await at(row, share) });
      await shows(page, ".tooltip:visible", tooltip);
    },
    /** Red, green and blue, from above the box's label. */
    async colour(row, share) {
      const position = await at(row, share);
      return canvas.evaluate((drawn, { x, y }) => {
        const copy = new OffscreenCanvas(drawn.width, drawn.height).getContext("2d");
        copy.drawImage(drawn, 0, 0);
        return [...copy.getImageData(x, y - 7, 1, 1).data.slice(0, 3)];
      }, position);
    },
  };
}

/** Drags over the time strip, between two shares of its width. */
export async function drag(page, from, to, steps = 4) {
  const { x, y, width } = await page.getByLabel("Time strip").boundingBox();
  await page.mouse.move(x + from * width, y + 20);
  await page.mouse.down();
  await page.mouse.move(x + to * width, y + 20, { steps });
  await page.mouse.up();
}
