import assert from "node:assert/strict";
import { test } from "node:test";
import { graph, html, open, openRequest, press, rows, shows } from "./support.mjs";

const shop = html("report", "shop.sonde");

test("waiting for a CPU is told from other waiting, and the margin of error is given", async () => {
  const page = await open(html("report", "uneven.sonde"));
  await shows(
    page,
    ".caveats",
    /^Samples: \d, so chance moves a share by up to .* Trigger: .* waited for a CPU for 50%/,
  );
  await shows(page, ".caveats", /Overhead: at least 0\.25% /);
  await shows(page, ".notices", "CPU Asleep or blocked Waiting for a CPU");
});

test("what a probe did not record is not shown as 0", async () => {
  const page = await open(html("report", "time-only.sonde"), "#view=requests");
  assert.deepEqual((await rows(page))[0].slice(3, 7), ["not recorded", "not recorded", "0", "not recorded"]);
  await shows(page, "main .hint", /The timeline probe was off/);
  await press(page, "Memory");
  await shows(
    page,
    "main",
    /^Who keeps the memory .* The retained probe was off.* Not recorded The heap probe was off/,
  );
  const chart = await openRequest(html("report", "timeless.sonde"));
  await shows(chart, "main", /Peak memory unknown Outcome unfinished .* The time probe was off/);
});

test("an empty view gives its real reason", async () => {
  const unmatched = html("report", "--label", "tenant=nobody", "shop.sonde");
  for (const [path, fragment, reason] of [
    [unmatched, "#view=memory", /Nothing of this type passed --label tenant=nobody/],
    [unmatched, "#view=requests", /No request passed --label tenant=nobody/],
    [shop, "#label.exception=PDOException", /No sample of wall time has the label exception = PDOException/],
    [shop, "#type=heap&label.endpoint=/search", /No snapshot in this report has the label endpoint = \/search/],
    [
      html("report", "routes.sonde"),
      "#view=requests&label.endpoint=route450",
      /It has 1 request, but a report lists only/,
    ],
  ]) {
    await shows(await open(path, fragment), "main", reason);
  }
});

test("markers and fatal errors have their own explanations", async () => {
  const markers = html("report", "markers.sonde");
  await shows(await open(markers, "#fn=[truncated]"), "aside", /deeper than sonde.max_depth/);
  await shows(await open(markers, "#fn=[unsampled]"), "aside", /no sample saw/);
  const page = await openRequest(shop);
  await shows(page, ".lane-names:not([hidden])", "State GC Compile Error Calls");
  await graph(page, "States and events").has(3, 0.999, /^Fatal error: memory limit/);
});

test("a change of waiting alone is coloured and listed", async () => {
  const page = await open(html("diff", "jobs.sonde", "stalled-jobs.sonde"));
  await shows(page, "aside section:first-child", /^Changes in self usleep /);
  await graph(page).has(0, 0.5, /within noise$/);
  await graph(await open(html("diff", "jobs.sonde", "slower-jobs.sonde"))).has(0, 0.5, /\(\+13.9%\)$/);
});

test("a function that is on both sides is neither new nor gone", async () => {
  const fragment = "#fn=/app/index.php";
  await shows(
    await open(html("diff", "jobs.sonde", "time-only.sonde"), fragment),
    "aside",
    /Self .*\(from 0\).* Total/,
  );
  await shows(await open(html("diff", "time-only.sonde", "jobs.sonde"), fragment), "aside", /Self .*\(to 0\).* Total/);
});
