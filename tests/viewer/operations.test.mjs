// blog() in fixtures.php has the figures.
import assert from "node:assert/strict";
import { basename, resolve } from "node:path";
import { test } from "node:test";
import {
  back,
  choose,
  eventually,
  focused,
  fragmentOf,
  graph,
  html,
  open,
  openRequest,
  press,
  pressIn,
  rows,
  search,
  shows,
  sonde,
  type,
} from "./support.mjs";

const blog = html("report", "blog.sonde");
const meta = "SELECT meta_value FROM wp_postmeta WHERE post_id = ?";
const tab = "#view=operations";

function column(page, index, expected) {
  return shows(page, `main tbody td:nth-child(${index})`, expected);
}

function row(page, text) {
  return page.locator("main tbody tr").filter({ hasText: text });
}

test("the table has each operation's figures, and sorts by any of them", async () => {
  const page = await open(blog);
  await pressIn(page, "View", "Operations");
  await column(page, 1, "http sql sql http lock sql cache cache");
  await shows(
    page,
    "main tbody tr:nth-child(3)",
    `sql ${meta} rp_views related-posts.php:4 · and 1 more line 3,020 151 /req 1.51 s 75.5 ms /req 302 0 db.example:3306`,
  );
  await press(page, "Most");
  await column(page, 5, "302 12 4 4 1 1 1 1");
  await press(page, "Failed");
  await shows(page, "main tbody tr:first-child", /stock.example.* 4 1 stock.example:443$/);
  await back(page);
  await column(page, 5, /^302 /);
});

test("a search looks at texts, targets and the functions that ask, and a kind narrows the table", async () => {
  const page = await open(blog, tab);
  for (const [text, kinds] of [
    ["SELECT * FROM", "sql"],
    ["^select", "sql sql sql"],
    ["redis-b", "cache"],
    ["mc_init", "lock"],
    ["[http]", "http http"],
  ]) {
    await search(page, text);
    await column(page, 1, kinds);
  }
  await shows(page, ".search output", "52.0% in 2 operations");
  await pressIn(page, "Kind", "cache");
  await shows(page, "main h2", "No cache operation matches");
  await search(page, "");
  await column(page, 7, "redis-a:6379 redis-b:6379");
  await type(page, "Tab Escape");
  await column(page, 1, /^http sql /);
});

test("the table follows the filters, and says what does not", async () => {
  const page = await open(blog, tab);
  await choose(page, "Endpoint", "/cart");
  await column(page, 3, "10 1 /req 10 1 /req 120 12 /req 10 1 /req 40 4 /req");
  await shows(page, "main .controls", /means of 10 requests. The most in one request is of the whole report/);
  await choose(page, "Label", "operation.kind = cache");
  await column(page, 3, "120 12 /req 40 4 /req");
  // A step is 50 ms: the second request, and then the pause after it.
  await column(await open(blog, `${tab}&time=20-40`), 3, "4 302 1 1");
  await shows(await open(blog, `${tab}&time=30-40`), "main h2", "No operations in this selection");
});

test("a row leads to the lines that ask, and to its callers", async () => {
  const page = await open(blog, tab);
  await row(page, "wp_postmeta").click();
  await shows(
    page,
    'ol[aria-label="Asked for at"]',
    "rp_views related-posts.php:4 3,000 calls · 1.50 s footer footer.php:6 20 calls · 10.0 ms",
  );
  await press(page, "Show its callers");
  await graph(page, "Callers").has(-4, 0.5, /^rp_views 1.80 s .* Calls at \/app\/related-posts.php:4$/);
  await back(page);
  // No sample fell in it, so the page goes on to the counts.
  await page.getByRole("button", { name: /^footer/ }).click();
  await shows(page, "aside .source", "20 6");
  await shows(page, '[aria-label="Type"] [aria-pressed=true]', "Operations");
});

test("one command at two hosts is two rows and one leaf", async () => {
  const page = await open(blog, tab);
  await row(page, "redis-b").click();
  await shows(page, "aside", /^cache redis-b:6379 × GET Calls 40 /);
  const link = await fragmentOf(page);
  await press(page, "Flame graph");
  await graph(page).click(4, 0.981);
  await shows(page, "aside", /^cache × GET Calls 160 .* Targets redis-a:6379 120 calls .* redis-b:6379 40 calls/);
  await shows(await open(blog, link), "main tr[aria-current=true]", /redis-b:6379$/);
});

test("the tab works by keyboard", async () => {
  const page = await open(blog);
  await type(page, "4");
  await page.locator("main tbody").waitFor();
  await type(page, "g ArrowDown ArrowDown Enter");
  await shows(page, "aside .full-text", meta);
  assert.match(await focused(page), /wp_postmeta/);
  await type(page, "Escape / G E T Enter Enter");
  await shows(page, "aside .full-text", "GET rates.example:443/v2/rates/{id}");
  await shows(page, ".search output", /^2 of 4 · /);
});

test("an operation is a leaf of its own colour, and no function", async () => {
  const page = await open(blog);
  const flame = graph(page);
  await flame.has(5, 0.7, `[sql] ${meta} 1.80 s · 22.5%`);
  const lightness = async (row) => (await flame.colour(row, 0.7)).reduce((sum, channel) => sum + channel);
  assert.ok((await lightness(4)) - (await lightness(5)) > 60);
  await shows(page, "main .legend", /Engine Operation$/);
  await search(page, "wp_postmeta|mc_orders");
  await shows(page, ".search output", "47.5% in 1 function and 1 operation");
  await search(page, "lock");
  await shows(page, ".search output", "2.6% in 1 operation");
  await search(page, "cache");
  await shows(page, ".search output", "No match");
  await search(page, "");
  await press(page, "Functions");
  await shows(page, "main tbody tr:first-child", /^mysqli_query 3.88 s/);
  assert.ok((await rows(page)).every(([name]) => !/SELECT|GET/.test(name)));
});

test("operations and traffic are types, and endpoints and requests have their queries", async () => {
  const page = await open(blog);
  await shows(page, 'ol[aria-label^="Endpoints"]', /\/post 303 queries · 50.0%/);
  for (const [name, total, leaf] of [
    ["Operations", "3,270 operations in 20 requests, 164 each", /^Db::query 3,000 /],
    ["Read", "20.0 MiB read in 20 requests, 1.00 MiB each", /^fread 20.0 MiB/],
    ["Written", "20.0 KiB written in 20 requests, 1.00 KiB each", /^fwrite 20.0 KiB/],
  ]) {
    await pressIn(page, "Type", name);
    await shows(page, ".total", total);
    await graph(page).has(3, 0.5, leaf);
  }
  await press(page, "Requests");
  await shows(page, "main tbody tr:first-child", /^\/post 400 ms 100 ms 303 /);
});

test("a waterfall has one bar for a run of repeats, and a row for each call that overlaps", async () => {
  const page = await openRequest(blog);
  const waterfall = graph(page, "Waterfall");
  await shows(page, "main .figures", /Queries 303/);
  const bars = [
    /^SELECT \* FROM options 1 call · 4.00 ms, from 1.00 ms/,
    `${meta} 300 calls · 150 ms, spread over 180 ms, from 10.0 ms Asked for by rp_views at related-posts.php:4`,
    /^GET rates.* 1 call · 60.0 ms, from 200 ms/,
    /^GET stock.* 3 calls · 330 ms, overlapping within 120 ms, from 201 ms/,
    /^GET stock.* 1 call · 30.0 ms, from 202 ms 1 failed/,
    /post_id = \? 2 calls .* Asked for by footer/,
  ];
  await type(page, "w");
  for (const bar of bars) {
    await type(page, "ArrowDown");
    await shows(page, ".tooltip:visible", bar);
  }
  const [run, beside, fine, failed] = await Promise.all(
    [
      [1, 0.25],
      [1, 0.01],
      [3, 0.55],
      [4, 0.55],
    ].map((at) => waterfall.colour(...at)),
  );
  assert.deepEqual(run, fine);
  assert.notDeepEqual(run, beside);
  assert.notDeepEqual(run, failed);
  await type(page, "Enter");
  await shows(page, "aside", /Calls in this request 302 Time 151 ms/);
  await eventually(async () => String(await waterfall.colour(3, 0.55)) !== String(fine), true);
  assert.deepEqual(await waterfall.colour(1, 0.25), run);
});

test("above the calls, the dearest of many runs is in sight, and the waterfall alone gives each a row", async () => {
  const page = await openRequest(html("report", "few-statements.sonde"));
  const waterfall = graph(page, "Waterfall");
  await waterfall.has(4, 0.5, /table_77 .* 39.0 µs/);
  await waterfall.has(5, 0.002, /table_5 /);
  await press(page, "Waterfall");
  await waterfall.has(10, 0.5, /table_11 /);
});

test("a waterfall zooms, stands alone, and is searched", async () => {
  const page = await openRequest(blog);
  await press(page, "Waterfall");
  const link = await fragmentOf(page);
  await open(blog, `${link}&span=195000000-330000000`);
  await eventually(() => graph(page, "Flame chart").element.count(), 0);
  await type(page, "g ArrowDown");
  await shows(page, ".tooltip:visible", /^GET rates/);
  await type(page, "/ p o s t m e t a Enter Enter");
  await shows(page, ".search output", /^Run 2 of 2/);
  await shows(page, ".tooltip:visible", /Asked for by footer/);
});

test("a statement stays text wherever it is shown", async () => {
  const markup = '</script><img src=x onerror="window.injected=1"><!--<script>';
  const page = await open(html("report", "hostile.sonde"), tab);
  await page.locator("main tbody tr").first().click();
  await shows(page, "aside .full-text", markup);
  await shows(page, "main tbody tr:first-child :is(.statement, .host)", `${markup} ${markup}`);
  await press(page, "Show its callers");
  await graph(page).has(0, 0.5, `[sql] ${markup} 1 · 16.7%`);
  assert.deepEqual(await page.evaluate(() => [window.injected, document.images.length]), [undefined, 0]);
});

for (const recording of ["unprobed.sonde", resolve("tests/fixtures/format-1.sonde")]) {
  test(`${basename(recording)} does not read as having no operations`, async () => {
    const path = html("report", recording);
    await shows(await open(path, tab), "main", /^Not recorded The operations probe was off, or the recording is older/);
    for (const id of ["operations", "io-read", "io-write"]) {
      await shows(await open(path, `#type=${id}`), ".total", /^Not recorded/);
    }
    const page = await openRequest(path);
    await shows(page, "main .figures", /Queries not recorded/);
  });
}

test("where only some processes had the probe, no mean counts the others' requests as empty", async () => {
  const path = html("report", "blog.sonde", "unprobed.sonde");
  const page = await open(path, `${tab}&type=operations`);
  await shows(page, ".total", "3,270 operations in 20 requests, 164 each");
  await shows(page, ".notices", /Some processes did not record this/);
  await shows(page, "main .controls", /means of 20 requests. Some processes did not record operations/);
  await pressIn(page, "Type", "Wall");
  await shows(page, 'ol[aria-label^="Endpoints"]', /\/post 303 queries .*\/old 10.1%$/);
  await press(page, "Requests");
  await shows(page, "main tbody tr:first-child", /^\/old 900 ms 0 not recorded /);
});

test("with the probe on and nothing to count, the tab says so", async () => {
  await shows(await open(html("report", "shop.sonde"), tab), "main", /^No operations in this report .* probe was on/);
});

test("a comparison lists the operations that changed, as the terminal does", async () => {
  const sides = ["blog.sonde", "mended-blog.sonde"];
  assert.match(sonde("diff", ...sides).stdout, /151 → 51 +75.5 ms → 25.5 ms +SELECT meta_value/);
  await shows(
    await open(html("diff", ...sides)),
    "aside section:first-child",
    `Changes in operations, per request ${meta} rp_views related-posts.php:4 151 → 51 calls · 75.5 ms → 25.5 ms`,
  );
  const page = await open(html("diff", "unprobed.sonde", "blog.sonde"));
  await shows(page, "aside section:first-child", "Changes in operations They were not measured before.");
});

test("a comparison is of operations or traffic too", async () => {
  for (const [id, figures] of [
    ["operations", /^Before 164 After 164 Change No change/],
    ["io-read", /^Before 1.00 MiB After 1.00 MiB/],
  ]) {
    const page = await open(html("diff", "-t", id, "blog.sonde", "blog.sonde"));
    await shows(page, ".top .figures", figures);
    await graph(page).has(1, 0.5, /^\/app\/index.php/);
  }
});
