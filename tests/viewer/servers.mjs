// Starts `sonde serve`, and what stands before it, on loopback. All of it ends with the test.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, renameSync } from "node:fs";
import { createServer, request as forward } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { build, eventually, onlineWindow, scratch } from "./support.mjs";

let count = 0;

export function newDirectory() {
  const path = join(scratch, `live-${++count}`);
  mkdirSync(path);
  return path;
}

export function unixNow() {
  return Math.floor(Date.now() / 1000);
}

/** Adds requests to a spool, one a second from `start`. See spool.php. */
export function record(spool, start, requests, { worse, cart, ...meta } = {}) {
  const path = join(scratch, `${++count}.sonde`);
  const given = {
    path,
    start,
    requests,
    worse,
    cart,
    meta: { service: "shop", host: "web1", version: "1.4", ...meta },
  };
  execFileSync("php", ["tests/viewer/spool.php", JSON.stringify(given)]);
  renameSync(path, join(spool, `${count}.sonde`));
  return join(spool, `${count}.sonde`);
}

/** Returns the process, with a `stop` that waits for its end. */
export function launch(t, program, args, options = {}) {
  const child = spawn(program, args, { stdio: ["ignore", "pipe", "pipe"], ...options });
  const ended = once(child, "exit");
  child.errors = "";
  child.stderr.on("data", (text) => (child.errors += text));
  child.stop = () => (child.kill(), ended);
  t.after(child.stop);
  return child;
}

/** `link` is the one that it prints. */
export async function serve(t, input, { port = 0, options = ["--no-archive"] } = {}) {
  const child = launch(t, join(build, "sonde"), ["serve", "--listen", `127.0.0.1:${port}`, ...options, input]);
  for await (const line of createInterface(child.stdout)) {
    const link = line.match(/http:\S+/)?.[0];
    if (link) {
      const url = new URL(link);
      return { link, base: `${url.origin}/`, port: url.port, token: url.searchParams.get("token"), stop: child.stop };
    }
  }
  return assert.fail(child.errors);
}

/**
 * A proxy that has the server under a path. It notes each URL of the API in `asked`, and first offers the request to
 * `intercept`, which may answer it itself, or call `pass` when it likes.
 */
export async function proxy(t, server) {
  const prefix = "/tools/sonde/";
  const front = { asked: [], intercept: (url, pass) => pass() };
  const listener = createServer((request, response) => {
    const path = request.url.slice(prefix.length);
    const pass = () =>
      forward(server.base + path, { headers: request.headers }, (answer) =>
        answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
      )
        .on("error", () => response.writeHead(502).end("Bad Gateway"))
        .end();
    if (!request.url.startsWith(prefix)) {
      response.writeHead(404).end();
    } else if (path.startsWith("api/")) {
      front.asked.push(decodeURIComponent(path));
      front.intercept(decodeURIComponent(path), pass, response);
    } else {
      pass();
    }
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  t.after(() => listener.close().closeAllConnections());
  front.base = `http://127.0.0.1:${listener.address().port}${prefix}`;
  front.link = `${front.base}?token=${server.token}`;
  front.count = (name) => front.asked.filter((url) => url.startsWith(`api/${name}`)).length;
  return front;
}

let base = "";

/** Opens an address as a new document. */
export async function visit(t, url, { width = 1400, height = 900 } = {}) {
  const page = await onlineWindow(() => base);
  await page.goto("about:blank");
  base = url.replace(/[?#].*/, "");
  await page.setViewportSize({ width, height });
  await page.mouse.move(0, 0);
  await page.goto(url);
  t.after(() => page.goto("about:blank"));
  return page;
}

/** Waits until the page is "current", "coming" or "stale". */
export function becomes(page, state) {
  return eventually(() => page.locator("body").getAttribute("data-view"), state);
}

export async function addressOf(page) {
  return Object.fromEntries(new URLSearchParams(await page.evaluate(() => location.hash.slice(1))));
}

/** Lets the page's timers believe that so many seconds have passed, and gives it time to act on that. */
export function skip(page, seconds) {
  return page.evaluate((seconds) => {
    const now = performance.now.bind(performance);
    performance.now = () => now() + seconds * 1000;
    return new Promise((resolve) => setTimeout(resolve, 400));
  }, seconds);
}

/** As `eventually`, with time passing fast. The server may repeat an answer, and a page rests longer after a slow one. */
export function soon(page, read, expected) {
  return eventually(() => skip(page, 100).then(read), expected);
}
