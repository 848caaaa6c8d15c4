// Who keeps the memory: the Memory tab's table, the type retained, and the live heap by the job that allocated it.
import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { test } from "node:test";
import { reads } from "./figures.mjs";
import { workers } from "./real.mjs";
import {
  back,
  choose,
  eventually,
  focused,
  graph,
  html,
  open,
  press,
  reportJson,
  rows,
  search,
  shows,
  type,
} from "./support.mjs";

const keepers = html("report", "keepers");
const closures = "$events->listeners['Sent'][] › closure $order";

/** The rows of the tab's own table, and not of a death's. */
function listed(page) {
  return page.locator(".keeping tbody tr:has(code)").evaluateAll((all) =>
    all.map((row) => ({
      path: row.querySelector("button")?.title.split("\n")[0] ?? row.querySelector("code").textContent,
      size: row.cells[1].textContent,
      growth: [...(row.cells[2]?.querySelectorAll(".lines > *") ?? [])].map((line) => line.textContent),
      remainder: row.parentElement.matches(".remainders"),
    })),
  );
}

async function agrees(page, ...inputs) {
  const { retainers, totals } = reportJson(...inputs);
  const expected = retainers.toSorted((a, b) => a.remainder - b.remainder);
  const names = (all) => all.map(({ path, remainder }) => [path, remainder]);
  await eventually(async () => names(await listed(page)), names(expected));
  reads(await page.locator(".memory > .controls h2").textContent(), totals.retained, "the title");
  for (const [i, { path, size, growth, remainder }] of (await listed(page)).entries()) {
    reads(size, expected[i].bytes, path);
    reads(growth[0] ?? "0", Math.abs(expected[i].growth), path);
    reads(growth[1] ?? "0", remainder ? 0 : Math.abs(expected[i].rate), path);
  }
}

test("the Memory tab leads with the keepers, and sets the remainders apart", async () => {
  const page = await open(keepers, "#view=memory");
  await shows(page, "main", /^Who keeps the memory: 4.12 MiB in 2 heaps .* Heap in use: 3 processes/);
  await shows(
    page,
    ".keepers tbody:not(.remainders)",
    [
      `${closures} 350 Closure, Order 2.00 MiB +1.14 MiB +1.95 KiB per job`,
      "Prices::$seen[] 350 Order allocated at load jobs.php:9 in job Resize",
      "Shared with $recent[], and counted once 1.34 MiB +781 KiB +3.91 KiB per job",
      "$grid[][] 6,000 values 202 KiB",
    ].join(" "),
  );
  await shows(page, ".remainders code", "[code] [outside the heap] [other paths]");
  await shows(page, ".keeping > p", /^Growth is over the 600 jobs .*, in 1 of the heaps\./);
  await agrees(page, "keepers");
  await choose(page, "Endpoint", "Resize");
  await shows(page, ".keeping > .warning", /of the whole report/);
  await agrees(page, "keepers");
});

test("a chosen process has its own keepers, and a growing array is a guess for one that has none", async () => {
  const page = await open(keepers, "#view=memory");
  const unguessed = /^(?!.*growing array).* remember jobs.php:17 · values /;
  await shows(page, ".lists", unguessed);
  await choose(page, "Process", "Process 1 (growing)");
  await agrees(page, "keepers/1.sonde");
  await shows(page, ".lists", unguessed);
  await choose(page, "Process", "Process 2 (growing)");
  await agrees(page, "keepers/2.sonde");
  await shows(page, ".keeping", /^Kept by Size \$events.* Growth needs a second snapshot of the same heap.$/);
  await choose(page, "Process", "Process 3 (growing)");
  await shows(page, ".keeping", /^No snapshot of this process .* sonde heap .* Sonde\\snapshot_heap\(\)/);
  await shows(page, ".lists", /remember jobs.php:17 · a growing array or string .* is the likely keeper.$/);
});

test("a real worker's leak is named, with its line and job, and leads to its path", async () => {
  const { path, leaker } = workers();
  const page = await open(html("report", path), `#view=memory&heap=${leaker}`);
  await shows(page, ".keepers", /\$seen\[\] 200 values allocated at worker.php:15 in job SendInvoice/);
  await press(page, "$seen[]");
  await graph(page).has(1, 0.99, /^\$seen /);
});

test("a report without such a snapshot says how to get one", async () => {
  const page = await open(html("report", "shop.sonde"), "#view=memory");
  await shows(page, "main", /^Who keeps the memory No snapshot in this report .* sonde heap .* Sonde\\snapshot_heap/);
  await press(page, "Retained");
  await press(page, "Flame graph");
  await shows(page, "main", /^No retained memory in this report .* sonde heap .* Sonde\\snapshot_heap/);
});

test("a row leads to its path in the flame graph, whatever was selected, and its line to the live heap", async () => {
  const page = await open(keepers, "#view=memory&label.endpoint=Resize&time=0-5&graph=up");
  await press(page, closures);
  await graph(page).has(7, 0.99, /^closure \$order 1.67 MiB/);
  await back(page);
  await press(page, "$grid[][]");
  await graph(page).has(2, 0.999, /^\[\] 202 KiB/);
  await graph(page).has(3, 0.999, /^\[\] 200 KiB/);
  await back(page);
  await page.locator(".keepers .line button").click();
  await shows(page, "aside", /^load .* Total 17.2 MiB/);
  await shows(page, ".total", /of live heap$/);
});

test("each death that was copied names its own keepers", async () => {
  const page = await open(html("report", "kept-deaths.sonde"), "#view=memory");
  await shows(
    page,
    "[aria-label=Deaths]",
    /find, while Feed::\$items\[\] kept 5.00 MiB .* 2.00 KiB in App\\Search::find \S+ process .* while Export::\$rows\[\] kept 7.00 MiB$/,
  );
  await page.getByRole("button", { name: "asked for 2.00 KiB" }).click();
  await shows(page, ".death", /^Endpoint \/page2 (?!.*Kept by)/);
  await page.getByRole("button", { name: "asked for 1.00 KiB" }).click();
  await shows(page, ".death .keepers", /^Kept by Size Export::\$rows\[\] 500 values 7.00 MiB Remainders \[code\]/);
  await press(page.locator(".death"), "Export::$rows[]");
  await graph(page).has(1, 0.99, /^App\\Export::\$rows 7.00 MiB/);
});

test("steps and classes are not spoken of as code", async () => {
  const page = await open(html("report", "--source", "keepers"), "#type=retained&colour=owner");
  const ofCode = /function|call|owner|lines|source/i;
  const saysNothingOfCode = async () => assert.doesNotMatch(await page.locator(".workspace").innerText(), ofCode);
  await shows(page, "main .legend", "Variable, property or key Class Remainder");
  await shows(page, "aside", /^Roots, .* \$events 48.6% Prices::\$seen 32.4% .* Classes, .* Order 72.6%/);
  const colours = [];
  for (const [row, share] of [
    [1, 0.2],
    [2, 0.2],
    [1, 0.9],
  ]) {
    const [red, , blue] = await graph(page).colour(row, share);
    colours.push(Math.trunc((blue - red) / 40));
  }
  assert.deepEqual(colours.map(Math.sign), [1, -1, 0], "a blue step, a yellow class and a grey remainder");
  await saysNothingOfCode();
  await graph(page).click(3, 0.6);
  await shows(page, "aside", /^Order .* Total 2.99 MiB .* Reached through closure \$order 1.67 MiB \[\] 1.32 MiB$/);
  await press(page, "Show keepers and kept");
  await graph(page, "Kept by").has(-2, 0.1, /^closure \$order 1.67 MiB/);
  await saysNothingOfCode();
  await type(page, "Escape");
  await press(page, "Steps");
  await shows(page, "main thead", "Step or class Self Total");
  await saysNothingOfCode();
  await press(page, "Overview");
  await shows(page, "aside", /^Retained (?!.*Owners).* Roots, /);
  await press(page, "Wall");
  await shows(page, "nav .tabs", /Flame graph Functions Operations/);
});

test("a search finds steps as --focus does, and takes keys and remainders as plain text", async () => {
  const page = await open(keepers, "#view=functions&type=retained");
  for (const [text, found] of [
    ["[code]", "[code]"],
    ["['App\\Sent']", "['App\\Sent']"],
    ["[]", "[]"],
    ["Order$", "App\\Order"],
  ]) {
    await search(page, text);
    await eventually(async () => (await rows(page)).map(([name]) => name), [found]);
    reads((await rows(page))[0][2], reportJson("--focus", text, "keepers").totals.retained, text);
    await shows(page, ".search output", /% in 1 step$/);
  }
});

test("a selection of time or labels has each process's last retention in it", async () => {
  const start = "2024-01-02T03:04:05";
  const until = (second) => ["--until", `${start.slice(0, -1)}${5 + second}Z`];
  const totals = new Set();
  // A step of the strip is 50 ms.
  for (const [fragment, ...filters] of [
    [""],
    ["&time=0-40", ...until(2)],
    ["&time=0-80", ...until(4)],
    ["&label.endpoint=Ping", "--label", "endpoint=Ping"],
  ]) {
    const page = await open(keepers, `#type=retained${fragment}`);
    const expected = reportJson(...filters, "keepers").totals.retained;
    reads(await page.locator(".total").textContent(), expected, fragment);
    totals.add(expected);
  }
  assert.equal(totals.size, 4);
});

test("the live heap is filtered and grouped by the job that allocated it", async () => {
  const page = await open(keepers, "#type=heap");
  await shows(page, "aside [aria-label=Endpoints]", "Invoice 58.7% Resize 41.3% Ping <0.1%");
  for (const job of ["Resize", "Invoice", "Ping"]) {
    const { totals, functions } = reportJson("-t", "heap", "--label", `endpoint=${job}`, "keepers");
    await open(keepers, `#view=functions&type=heap&label.endpoint=${job}`);
    reads(await page.locator(".total").textContent(), totals.heap, job);
    assert.deepEqual((await rows(page)).map(([name]) => name).sort(), functions.map(({ name }) => name).sort());
    await press(page, "Memory");
    await shows(page, ".memory > h3", /^Heap in use: 3 processes/);
    reads(await page.locator("h3", { hasText: "Most live" }).textContent(), totals.heap, job);
  }
});

test("a comparison of retained memory has steps, and keeps those that repeat", async () => {
  const page = await open(html("diff", "-t", "retained", "keepers/2.sonde", "keepers/1.sonde"));
  await shows(page, "nav .tabs", "Flame graph Steps");
  await graph(page).has(1, 0.1, /^\$events 293 KiB → 1.72 MiB/);
  await graph(page).has(3, 0.98, /^\[\] 100 KiB → 100 KiB/);
  await graph(page).click(1, 0.1);
  await shows(page, "aside", /^\$events .* Show keepers and kept$/);
});

test("keepers that a page has no room for are counted", async () => {
  const path = html("report", "many-keepers");
  assert.ok(statSync(path).size < 1_500_000);
  const page = await open(path, "#view=memory&heap=7");
  assert.equal((await listed(page)).length, 8);
  await page.getByRole("button", { name: /^Show \d+ more keepers$/ }).click();
  assert.match(await focused(page), /^\$cache9_/);
  const shown = (await listed(page)).length;
  const [count, bytes] = (await page.locator(".keepers .hint").textContent())
    .match(/(\d+) smaller keepers, with (.*)/)
    .slice(1);
  reads(count, 200 - shown, "their number");
  const rest = reportJson("many-keepers/7.sonde").retainers.slice(shown);
  reads(
    bytes,
    rest.reduce((sum, row) => sum + row.bytes, 0),
    "their size",
  );
});

test("paths stay text, and a long one does not widen a narrow window", async () => {
  const markup = "</script><img src=x onerror=window.injected=1>";
  const page = await open(html("report", "hostile-keepers.sonde"), "#view=memory", { width: 380 });
  await page.getByRole("button", { name: "asked for" }).click();
  await shows(page, ".keeping td > button", `$${markup}['${markup}']`);
  await shows(page, ".keeping :is(.holds, .job, .shared code)", `100 ${markup} in job ${markup} $other${markup}`);
  assert.equal(await page.locator("img").count(), 0);
  assert.ok(await page.locator(".memory").evaluate((pane) => pane.scrollWidth <= pane.clientWidth));
  await page.locator(".death td > button").click();
  await graph(page).has(3, 0.5, `${markup} 1.00 MiB · 100.0%`);
  assert.equal(await page.evaluate(() => window.injected), undefined);
});
