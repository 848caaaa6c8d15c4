import assert from "node:assert/strict";
import { test } from "node:test";
import {
  choose,
  drag,
  eventually,
  graph,
  html,
  open,
  openRequest,
  press,
  reportJson,
  rows,
  shows,
} from "./support.mjs";

const shop = html("report", "shop.sonde");

test("a selection of time filters every view", async () => {
  const page = await open(shop);
  await drag(page, 0.001, 0.199);
  await shows(page, ".summary", /^2.00 s of wall time 0 to 2.00 s/);
  await graph(page).has(2, 0.1, /total 1.20 s · 60.0%/);
  await press(page, "Functions");
  await shows(page, "main tbody tr:first-child", /^md5 1.20 s 60.0%/);
  await press(page, "Requests");
  await eventually(async () => (await rows(page)).map(([endpoint]) => endpoint), ["/cart", "/cart"]);
  await press(page, "Memory");
  await shows(page, "main", /at most 2.00 MiB.* Cart::total Cart.php:12 2.00 MiB/);
  await drag(page, 0.101, 0.701);
  await page.reload();
  await shows(page, ".summary", /^2.00 s of wall time 6.00 s to 8.00 s/);
  await page.locator(".chip").click();
  await shows(page, ".total", /^10.0 s/);
});

test("endpoints and labels filter, alone and together", async () => {
  const page = await open(shop);
  await choose(page, "Endpoint", "/cart");
  await shows(page, ".total", "5.00 s of wall time in 5 requests, 1.00 s each");
  await choose(page, "Label", "tenant = globex");
  await page.reload();
  await shows(page, ".total", /^4.00 s/);
  await choose(page, "Endpoint", "/search");
  await shows(page, "main h2", "No wall time in this selection");
  await press(page, "Clear the filters");
  await shows(page, ".total", /^10.0 s/);
});

test("the command's filters apply, and the page names them", async () => {
  const page = await open(html("report", "--label", "tenant=acme", "--hide", "md5", "shop.sonde"));
  await shows(page, "aside li:first-child", /^Cart::total 60.0%/);
  await press(page, "About");
  await shows(page, "main", /Filters --label tenant=acme --hide md5/);
});

test("a slow request opens as a flame chart with its waits, collections and compilations", async () => {
  const page = await open(shop);
  await press(page, "Requests");
  assert.deepEqual((await rows(page))[0], [
    "/search",
    "5.00 s",
    "1.00 s",
    "500 ms",
    "250 ms",
    "15.0 MiB",
    "memory limit",
    "03:04:10.000",
    reportJson("shop.sonde").slowest[0].id,
  ]);
  await page.getByRole("row", { name: "/search" }).click();
  const lanes = graph(page, "States and events");
  const calls = graph(page, "Flame chart");
  await lanes.has(0, 0.1, /^On the CPU 1.00 s/);
  await lanes.has(0, 0.5, "Waiting 4.00 s · 80.0% of the request, from 1.00 s");
  await lanes.has(1, 0.15, /^Garbage collection 500 ms/);
  await lanes.has(2, 0.02, /^Compile \/app\/Search.php 250 ms/);
  await calls.has(1, 0.5, /^App\\Search::find 5.00 s/);
  await calls.has(2, 0.5, /^PDO::query 4.00 s/);
  await shows(page, "aside", /^Heaviest in this request, by self PDO::query 80.0% Search::find 20.0% Select/);
  await calls.click(2, 0.5);
  await lanes.has(0, 0.02, /^Waiting 4.00 s/);
  await press(page, "Reset zoom");
  await lanes.click(0, 0.1);
  await page.reload();
  await lanes.has(1, 0.9, /^Garbage collection/);
  await press(page, "← Requests");
  assert.equal((await rows(page)).length, 6);
});

test("a flame chart keeps every sample's duration, and the gaps that a filter leaves", async () => {
  const whole = await openRequest(html("report", "uneven.sonde"));
  await graph(whole, "Flame chart").has(0, 0.5, /^\/app\/index.php 40.0 ms/);
  await graph(whole, "States and events").has(0, 0.5, /^Waiting for a CPU 20.0 ms/);
  const focused = await openRequest(html("report", "--focus", "crc32", "uneven.sonde"));
  await graph(focused, "Flame chart").has(1, 0.9, "crc32 10.0 ms · 25.0% of the request, from 30.0 ms");
});

test("the live heap is drawn over time, with deaths at the limit", async () => {
  const page = await open(shop, "#view=memory");
  await shows(
    page,
    "main",
    /limit of 16.0 MiB.* process 1000 asked for 4.00 MiB in App\\Search::find.* not who keeps it/,
  );
  const chart = page.getByLabel("Live heap over time");
  const { width, height } = await chart.boundingBox();
  await chart.hover({ position: { x: 64 + 0.3 * (width - 64), y: 0.77 * height } });
  await shows(page, ".tooltip:visible", "Process 1000 3.00 MiB at 2.95 s memory_limit 16.0 MiB");
});

test("a label with too many values keeps the heaviest, and says so", async () => {
  const page = await open(html("report", "crowd.sonde"));
  await choose(page, "Label", "user = u0");
  await shows(page, ".total", /^10.0 s/);
  await press(page, "Some detail was coarsened");
  await shows(page, "main", /The label user keeps its 500 heaviest values/);
});

test("every view of an empty recording says why it is empty", async () => {
  const page = await open(html("report", "empty.sonde"));
  for (const [tab, message] of [
    ["Flame graph", /^No wall time in this report The time probe was on, but no sample found any/],
    ["Functions", /^No wall time/],
    ["Requests", /^No requests were recorded/],
    ["Memory", /^Who keeps the memory No snapshot .* No heap snapshots in this report The heap probe was on/],
  ]) {
    await press(page, tab);
    await shows(page, "main", message);
  }
  await shows(
    await open(html("report", "--focus", "absent", "shop.sonde")),
    "main",
    /Nothing of this type passed --focus absent/,
  );
});

test("a mangled fragment still opens the report", async () => {
  for (const view of ["x", "functions", "requests"]) {
    const page = await open(
      shop,
      `#view=${view}&type=%ff&time=900-3&zoom=77-1e9&fn=9999&request=99&sort=-&graph=?&span=x`,
    );
    await shows(page, ".total", /^10.0 s/);
  }
});
