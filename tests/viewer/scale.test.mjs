// A generated hour of a web server. VIEWER_WORKERS=64 gives the full size, which takes a minute and 1 GB of disk.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { browserName } from "./browser.mjs";
import {
  build,
  choose,
  drag,
  graph,
  html,
  open,
  openRequest,
  press,
  reportJson,
  rows,
  scratch,
  search,
  shows,
} from "./support.mjs";

const workers = Number(process.env.VIEWER_WORKERS ?? 10);
execFileSync(join(build, "make_spool"), [join(scratch, "hour"), workers, 3600]);
const hour = html("report", "hour");

test("an hour gives a page under 10 MB that says what was coarsened", async (t) => {
  const { size } = statSync(hour);
  t.diagnostic(`${workers} workers: ${(size / 1e6).toFixed(1)} MB`);
  assert.ok(size < 10e6);
  const page = await open(hour);
  await shows(
    page,
    ".total",
    `${workers.toPrecision(3)} h of wall time in ${(workers * 36_000).toLocaleString("en")} requests, 100 ms each`,
  );
  await press(page, "Some detail was coarsened");
  await shows(page, "main", /steps of 15.0 s.* Stacks were resampled.* requests, \d+ are listed/);
});

test("resampling keeps the shares of functions, and the total of a selection", async () => {
  const { functions } = reportJson("-n", "1000", "hour");
  const truth = new Map(functions.map(({ name, self }) => [name, (100 * self) / (workers * 3600e9)]));
  const page = await open(hour, "#view=functions");
  const heaviest = (await rows(page)).slice(0, 50);
  assert.equal(heaviest.length, 50);
  for (const [name, self] of heaviest) {
    const share = Number(self.match(/([\d.]+)%/)[1]);
    assert.ok(Math.abs(share - truth.get(name)) < 0.15, `${name} has ${share}%, not ${truth.get(name)}%`);
  }
  await shows(await open(hour, "#time=100-124"), ".total", new RegExp(`^${(workers / 10).toFixed(2)} h `));
});

// The limits are on the page's CPU time, which a busy machine does not stretch.
async function opensAndFollows(t, page) {
  if (browserName !== "chromium") {
    // Only Chromium's own protocol tells a page's CPU time.
    await drag(page, 0.1, 0.9, 20);
    return shows(page, ".chip", / to /);
  }
  const browser = await page.context().newCDPSession(page);
  await browser.send("Performance.enable", { timeDomain: "threadTicks" });
  const busy = async () =>
    (await browser.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration").value;
  await page.reload();
  await page.locator("main :is(canvas, table)").waitFor();
  const opening = await busy();
  const steps = 20;
  await drag(page, 0.1, 0.9, steps);
  await shows(page, ".chip", / to /);
  const step = ((await busy()) - opening) / steps;
  await browser.detach();
  t.diagnostic(`opening: ${(1000 * opening).toFixed(0)} ms; a step of a drag: ${(1000 * step).toFixed(0)} ms`);
  assert.ok(opening > 0.01 && opening < 2);
  assert.ok(step < 0.2);
}

test("it opens in 2 s, and follows a drag", async (t) => opensAndFollows(t, await open(hour)));

test("so does its Overview", async (t) => opensAndFollows(t, await open(hour, "")));

const statements = html("report", "statements.sonde");

test("so does the table of 5,000 statements", async (t) =>
  opensAndFollows(t, await open(statements, "#view=operations")));

test("5,000 statements keep their exact counts, and say where a selection makes them estimates", async () => {
  const page = await open(statements, "#view=operations");
  await shows(page, "main .more", "Show more of 5,000 rows");
  await shows(
    page,
    "main tbody tr:first-child",
    /FROM table_77 WHERE id = \? load77 models.php:77 32 1 \/req 1.25 ms /,
  );
  await shows(page, "main .controls", /Calls are counted/);
  await search(page, "table_4999 ");
  await page.locator("main tbody tr").click();
  await press(page, "Show its callers");
  await graph(page).has(0, 0.5, /table_4999 WHERE id = \? 32 · /);
  await shows(await open(statements, "#view=operations&time=1-50"), "main .controls", /These are estimates/);
});

test("statements beyond a page's room are merged, and no call is lost", async () => {
  const path = html("report", "more-statements.sonde");
  assert.ok(statSync(path).size < 10e6);
  const page = await open(path, "#view=operations");
  await shows(page, "aside section:first-child", "Kinds sql 20,000 calls · 200 ms");
  await shows(page, "main tbody tr:first-child", /^sql \[other\] 5,000 50.0 ms – 0$/);
  await press(page, "About");
  await shows(page, "main", /Of 20,000 operations, the 15,000 heaviest are listed/);
  await shows(await openRequest(path), "main", /Queries 20,000 .* the waterfall leaves out 18,000 calls/);
});

test("many snapshots and requests are thinned to the ones that matter", async () => {
  const page = await open(html("report", "-t", "heap", "fleet"));
  await shows(page, ".total", "4.69 GiB of live heap");
  await press(page, "About");
  await shows(
    page,
    "main",
    /heap are kept for one snapshot of each process in every .* 256 growing or largest of 300 processes/,
  );
  await press(page, "Requests");
  assert.deepEqual((await rows(page))[0].slice(0, 2), ["/leak", "900 ms"]);
  await choose(page, "Endpoint", "/quick");
  await shows(page, "main tbody tr:first-child", /^\/quick 299 µs/);
});

test("long names cannot make a page too large", async () => {
  const pages = [html("report", "wordy.sonde"), html("diff", "wordy.sonde", "wordy.sonde")];
  assert.deepEqual(
    pages.filter((path) => statSync(path).size >= 10e6),
    [],
  );
  await shows(await open(pages[0]), "aside li:first-child", /^md5 50.0%/);
  await shows(await open(pages[1]), ".top", /Before 24.0 s.* are charged to their callers/);
});
