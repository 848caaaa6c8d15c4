// Makes pages with the real command, and opens them in a browser.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after, afterEach } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { launch } from "./browser.mjs";

export const build = resolve(process.env.BUILD ?? "build");
export const scratch = mkdtempSync(join(tmpdir(), "sonde-viewer-"));
execFileSync("php", ["tests/viewer/fixtures.php", scratch]);

const problems = [];
const windows = new Map();

/** Tests take turns in one window for each system theme, since Firefox needs seconds to open one. */
async function windowFor(systemTheme) {
  if (!windows.has(systemTheme)) {
    const page = await launch(systemTheme);
    page.on("pageerror", (error) => problems.push(error.stack ?? error.message));
    page.on("console", (message) => problems.push(message.text()));
    page.on("request", (request) => isPage(request.url()) || problems.push(`Requested ${request.url()}`));
    windows.set(systemTheme, page);
  }
  return windows.get(systemTheme);
}

let online;

/** The one window that may ask a server for something, and then only for what is under `base()`. */
export async function onlineWindow(base) {
  if (!online) {
    const browser = (await windowFor("light")).context().browser();
    online = await (await browser.newContext({ timezoneId: "UTC", colorScheme: "light" })).newPage();
    online.on("pageerror", (error) => problems.push(error.stack ?? error.message));
    // Chromium logs every status from 400, and every refused connection.
    online.on("console", (message) => /^Failed to load resource/.test(message.text()) || problems.push(message.text()));
    online.on("request", (request) => {
      const url = request.url().replace(/^blob:.*|^data:.*/, base());
      return url.startsWith(base()) || problems.push(`Requested ${url}`);
    });
  }
  return online;
}

let opened = "";

function isPage(url) {
  return url.split("#")[0] === opened;
}

// Every test also checks that its pages raised no error and asked for nothing but themselves.
afterEach(() => assert.deepEqual(problems.splice(0), []));

after(async () => {
  await Promise.all([...windows.values()].map((page) => page.context().browser().close()));
  rmSync(scratch, { recursive: true });
});

export function sonde(...args) {
  return spawnSync(join(build, "sonde"), args, { cwd: scratch, encoding: "utf8", maxBuffer: 1 << 30 });
}

export function reportJson(...args) {
  return JSON.parse(sonde("report", "--json", ...args).stdout);
}

let pages = 0;

/** Runs a verb with --html, and returns the page's path. */
export function html(verb, ...args) {
  const path = join(scratch, `${++pages}.html`);
  const { status, stderr } = sonde(verb, "--html", path, ...args);
  assert.equal(status, 0, stderr);
  return path;
}

let visits = 0;

/**
 * Replaces the page that was open. The query makes it a new document even if the path is the same.
 * It starts at the flame graph unless a fragment is given. "" opens it as a reader does.
 */
export async function open(path, fragment = "#view=flame", { systemTheme = "light", width = 1400, height = 900 } = {}) {
  const page = await windowFor(systemTheme);
  // Keys belong to the window in front, which may be another test's.
  await page.bringToFront();
  await page.setViewportSize({ width, height });
  await page.mouse.move(0, 0);
  opened = `${pathToFileURL(path).href}?${++visits}`;
  await page.goto(opened + fragment);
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

/** Presses a button of a named row, such as View or Type, where several rows have one of that name. */
export function pressIn(page, group, name) {
  return press(page.getByRole("group", { name: group, exact: true }), name);
}

/** Picks an entry of the menu of endpoints or labels. */
export async function choose(page, menu, text) {
  await page.getByLabel(menu, { exact: true }).click();
  await page.getByRole("combobox").fill(text);
  await page.getByRole("option", { name: text, exact: true }).click();
}

/** Presses keys, whose names are separated by spaces. */
export async function type(page, keys) {
  for (const key of keys.split(" ")) {
    await page.keyboard.press(key);
  }
}

export function search(page, text) {
  return page.getByRole("searchbox").fill(text);
}

/** Goes back within the report. In Firefox, page.goBack() never returns from a step to a URL without a fragment. */
export function back(page) {
  return page.evaluate(
    () =>
      new Promise((resolve) => {
        addEventListener("popstate", () => resolve(), { once: true });
        history.back();
      }),
  );
}

export function fragmentOf(page) {
  return page.evaluate(() => location.hash);
}

/** The text of the element that has the focus. */
export function focused(page) {
  return page.evaluate(() => document.activeElement.innerText.replace(/\s+/g, " ").trim());
}

/** Opens the slowest request of a page. */
export async function openRequest(path, options = {}) {
  const page = await open(path, "#view=requests", options);
  await page.locator("main tbody tr").first().click();
  return page;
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
