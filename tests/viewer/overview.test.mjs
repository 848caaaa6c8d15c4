import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { test } from "node:test";
import { reads } from "./figures.mjs";
import { queries } from "./real.mjs";
import {
  back,
  drag,
  eventually,
  focused,
  fragmentOf,
  graph,
  html,
  open,
  press,
  reportJson,
  rows,
  shows,
  type,
} from "./support.mjs";

const blog = html("report", "blog.sonde");
const site = html("report", "site.sonde");
const tab = "[aria-label=View] [aria-pressed=true]";

/** Runs in the page. */
function read() {
  const all = (selector, pick) => [...document.querySelectorAll(selector)].map(pick);
  const text = (parent, selector) => parent.querySelector(selector)?.textContent ?? null;
  const split = (parent) => parent.querySelector(".split")?.title.split(" · ");
  return {
    findings: all(".findings > li", (item) => ({
      code: item.dataset.code,
      title: text(item, "h3"),
      text: text(item, ".evidence"),
      owner: text(item, ".owner"),
      command: text(item, ".command"),
      site: item.querySelector(".site .text")?.title ?? null,
      stake: text(item, ".stake strong"),
      share: text(item, ".stake small"),
    })),
    endpoints: all("main tbody tr", (row) => ({
      name: text(row, ".text"),
      count: row.cells[1].textContent,
      time: text(row, ".time"),
      percentiles: ["p50", "p95", "p99"].map((id) => text(row, `td.${id}`)),
      bars: [...row.querySelectorAll(".histogram i")].map(({ title }) => title),
      split: split(row),
    })),
    owners: all("[aria-label^=Owners] > li", (item) => ({
      name: text(item, ".text"),
      time: text(item, ".figure"),
      split: split(item),
    })),
  };
}

function compareSplit(shown, split, divisor, what) {
  ["cpu", "sql", "http", "rest"].forEach((part, i) =>
    split[part] === null
      ? assert.match(shown[i], /not measured$/)
      : reads(shown[i], split[part] / divisor, `${part} of ${what}`),
  );
}

function compareOwners(shown, owners) {
  const whole = owners.reduce((sum, { time }) => sum + time, 0);
  assert.deepEqual(shown.map(({ name }) => name).sort(), owners.map(({ name }) => name).sort());
  for (const { name, time, split } of owners) {
    const row = shown.find((row) => row.name === name);
    reads(row.time, time, name);
    if (time >= whole / 100) {
      compareSplit(row.split, split, 1, name);
    }
  }
}

for (const [name, record] of Object.entries({
  operations: () => ["blog.sonde"],
  plugins: () => ["site.sonde"],
  "a cold site": () => ["cold-site.sonde"],
  "a death": () => ["shop.sonde"],
  "a leak": () => ["leaking-jobs.sonde"],
  "a filter": () => ["--label", "endpoint=/cart", "blog.sonde"],
  "processes with and without operations": () => ["blog.sonde", "unprobed.sonde"],
  "real queries": () => [queries()],
})) {
  test(`the Overview and the JSON agree on ${name}`, async () => {
    const { findings, endpoints, owners } = reportJson(...record());
    const shown = await (await open(html("report", ...record()), "")).evaluate(read);
    assert.ok(findings.length > 0 || name === "real queries");
    assert.equal(shown.findings.length, findings.length);
    findings.forEach(
      ({ code, title, text, owner, command, time, bytes, count, share, file, line, function: fn }, i) => {
        const { stake, share: note, ...words } = shown.findings[i];
        const site = fn && `${fn}\n${file ?? ""}${line ? `:${line}` : ""}`;
        assert.deepEqual(words, { code, title, text, owner, command, site });
        reads(stake, time ?? bytes ?? count, code);
        if (share !== null) {
          reads(note, 100 * share, code);
        }
      },
    );
    assert.deepEqual(
      shown.endpoints.map(({ name }) => name),
      endpoints.map(({ name }) => name),
    );
    endpoints.forEach(({ name, count, finished, duration, split, p50, p95, p99 }, i) => {
      const row = shown.endpoints[i];
      reads(row.count, count, name);
      reads(row.time, duration, name);
      [p50, p95, p99].forEach((value, k) => reads(row.percentiles[k], value, name));
      compareSplit(row.split, split, count, name);
      const drawn = row.bars.reduce((sum, title) => sum + Number(title.split(": ")[1].replace(/\D/g, "")), 0);
      assert.equal(drawn, finished > 1 ? finished : 0);
    });
    compareOwners(shown.owners, owners);
  });
}

test("a histogram has each request in its bucket, and the marks stand under their bars", async () => {
  const page = await open(site, "");
  const { bars } = (await page.evaluate(read)).endpoints[0];
  assert.deepEqual(bars, ["200 ms to 250 ms: 95 requests", "2.00 s to 2.50 s: 5 requests"]);
  const box = (selector) => page.locator(selector).boundingBox();
  for (const [mark, bar] of [
    ["p50", "i:first-of-type"],
    ["p99", "i:last-of-type"],
  ]) {
    const [pointer, { x, width }] = [await box(`.histogram .${mark}`), await box(`.histogram ${bar}`)];
    const middle = pointer.x + pointer.width / 2;
    assert.ok(middle > x - 1 && middle < x + width + 1, mark);
  }
  const [second, slow] = [await box(".latency-axis span:text-is('1 s')"), await box(".histogram i:last-of-type")];
  assert.ok(Math.abs(slow.x - (second.x + second.width / 2) - 3 * slow.width) < 2);
});

test("an endpoint is selected by a click: the owners follow, and the findings and endpoints stay", async () => {
  const page = await open(blog, "");
  const whole = await page.evaluate(read);
  await shows(page, ".scope", "Whole recording Whole recording Follows the selection");
  await page.getByRole("row", { name: "/post" }).click();
  await shows(page, ".chip", "endpoint = /post ×");
  await shows(page, "aside .heading", "/post In the selection");
  await shows(page, "tr[aria-current=true] .split-figures", /^SQL 155 ms HTTP 245 ms$/);
  compareOwners((await page.evaluate(read)).owners, reportJson("--label", "endpoint=/post", "blog.sonde").owners);
  await drag(page, 0.1, 0.5);
  await shows(page, ".total", /in 4 requests|^\S+ s of wall time$/);
  const { findings, endpoints } = await page.evaluate(read);
  assert.deepEqual([findings, endpoints], [whole.findings, whole.endpoints]);
  await press(page, "Its slowest requests");
  await eventually(async () => [...new Set((await rows(page)).map(([name]) => name))], ["/post"]);
  await back(page);
  await page.getByRole("row", { name: "/post" }).click();
  await shows(page, ".chip", /^[^=]*$/);
});

test("each finding leads to its evidence, whatever was selected", async () => {
  const cold = html("report", "cold-site.sonde");
  for (const [path, code, expected] of [
    [
      blog,
      "repeated_operation",
      { "main [aria-current=true]": /wp_postmeta.* 302 \/req/, "aside .full-text": /postmeta/ },
    ],
    [blog, "slow_operation", { "main [aria-current=true]": /FROM orders o/, ".chip": "endpoint = /cart ×" }],
    [blog, "lock", { "aside .full-text": "session lock", ".chip": "endpoint = /cart ×" }],
    [site, "tail", { "main tbody tr:first-child": /^single 2.20 s/, ".chip": "endpoint = single ×" }],
    [site, "exceptions", { ".total": /^8,000 exceptions/, aside: /seo_scan 100.0%/ }],
    [site, "gc", { output: "20.0% in 1 function" }],
    [cold, "compilation", { output: "25.0% in 1 function" }],
    [cold, "autoloading", { output: "25.0% in 1 function" }],
    [cold, "overloaded", { ".total": /^4.00 s of CPU time/ }],
    [html("report", "leaking-jobs.sonde"), "leak", { ".growth h2": /^Heap growth/ }],
    [html("report", "shop.sonde"), "memory_limit", { main: /1 death at the memory limit/, [tab]: "Memory" }],
  ]) {
    const page = await open(path, "#view=overview&type=alloc&time=0-1&search=absent&label.tenant=acme");
    await page.locator(`[data-code=${code}] .lead`).first().click();
    for (const [selector, text] of Object.entries(expected)) {
      await shows(page, selector, text);
    }
  }
});

test("a finding's line opens its function among its callers and callees", async () => {
  const page = await open(blog, "");
  await page.locator("[data-code=repeated_operation] .site").click();
  await shows(page, "aside h2", "rp_views");
  await graph(page).has(0, 0.5, /^rp_views 3,000/);
  await back(page);
  await shows(page, tab, "Overview");
});

test("the keyboard goes through findings and endpoints", async () => {
  const page = await open(site, "");
  await type(page, "g");
  assert.equal(await focused(page), "cr_fetch rates.php:8");
  await type(page, "Tab Enter");
  await eventually(() => focused(page), /^single 2.20 s/);
  await type(page, "1");
  await eventually(() => focused(page), "Show the slowest requests");
  await open(blog, "");
  await page.locator("main tbody tr").first().focus();
  await type(page, "ArrowDown Enter");
  await shows(page, ".chip", "endpoint = /cart ×");
  assert.match(await focused(page), /^\/cart 10 /);
  await type(page, "Escape");
  await shows(page, ".chip", "");
});

test("findings beyond the sixth wait behind a button", async () => {
  const inputs = ["blog.sonde", "site.sonde"];
  const texts = reportJson(...inputs).findings.map(({ text }) => text);
  const page = await open(html("report", ...inputs), "");
  await shows(page, ".evidence", texts.slice(0, 6).join(" "));
  await page.getByRole("button", { name: /^Show \d more finding/ }).press("Enter");
  await shows(page, ".evidence", texts.join(" "));
  assert.equal(await page.locator(".findings > li:nth-child(7) :focus").count(), 1);
});

test("without findings, it says whether that means anything", async () => {
  await shows(await open(html("report", "jobs.sonde"), ""), ".verdict", /^Nothing stands out/);
  for (const name of ["time-only.sonde", "empty.sonde"]) {
    const page = await open(html("report", name), "");
    await shows(page, ".verdict h3", "Too little data");
    assert.ok((await page.locator(".verdict").textContent()).includes(reportJson(name).findings_doubt));
  }
});

test("what was not measured never reads as zero", async () => {
  const script = await open(html("report", "time-only.sonde"), "");
  await shows(script, "main th", "Command Runs Time A run's time CPU Rest");
  for (const figures of ["main .split-figures", "aside .split-figures"]) {
    await shows(script, figures, /SQL not measured HTTP not measured/);
  }
  const unfinished = await open(html("report", "timeless.sonde"), "");
  await shows(unfinished, "main tbody", "/ 1 unfinished 1 10.0 ms unknown until one finishes");
  await shows(unfinished, "aside", /The time probe was off/);
  await shows(await open(html("report", "running.sonde"), ""), "main .split-figures", "CPU 10.0 ms");
  const mixed = await open(html("report", "blog.sonde", "unprobed.sonde"), "");
  await shows(mixed, ".endpoints", /Some processes did not record operations.* \/old .* SQL and HTTP not measured/);
  await mixed.getByRole("row", { name: "/old" }).click();
  await shows(mixed, "aside .split-figures", "CPU 900 ms SQL not measured HTTP not measured");
});

test("of 5,000 endpoints, those that cannot be selected are one row with exact figures", async () => {
  const path = html("report", "many-endpoints.sonde");
  assert.ok(statSync(path).size < 1e6);
  const page = await open(path, "");
  const [other, heaviest] = (await page.evaluate(read)).endpoints;
  await shows(page, "main tbody tr:first-child .notes", "4,500 more endpoints");
  const { endpoints } = JSON.parse(await page.locator("#payload").textContent());
  const listed = new Set(endpoints.map(({ name }) => name));
  const durations = Array.from({ length: 5000 }, (_, i) => i + 1)
    .filter((n) => !listed.has(`job${n}`))
    .flatMap((n) => [1e3 * n, 1e3 * n + 1e7])
    .sort((a, b) => a - b);
  assert.deepEqual([other.name, other.count], ["[other]", "9,000"]);
  [50, 95, 99].forEach((rank, i) => reads(other.percentiles[i], durations[90 * rank - 1], `p${rank}`));
  assert.equal(heaviest.name, "job5000");
  await shows(page, ".more", "Show more of 501 rows");
  await page.getByRole("row", { name: "[other]" }).click();
  await shows(page, ".total", /in 9,000 requests/);
});

test("paths that the command folds are one endpoint, in the table and in the selection", async () => {
  const page = await open(html("report", "articles.sonde"), "");
  await page.getByRole("row", { name: "GET /blog/{*} 30 " }).click();
  await shows(page, ".total", /^300 ms of wall time in 30 requests/);
});

test("a link that names no tab is of the flame graph, as it was before there was an Overview", async () => {
  for (const [fragment, expected] of [
    ["", "Overview"],
    ["#theme=dark", "Overview"],
    ["#fn=rp_views&zoom=/app/index.php", "Flame graph"],
    ["#label.endpoint=/cart", "Flame graph"],
    ["#view=operations", "Operations"],
  ]) {
    await shows(await open(blog, fragment), tab, expected);
  }
  const page = await open(blog, "");
  await page.getByRole("row", { name: "/cart" }).click();
  await shows(await open(blog, await fragmentOf(page)), `${tab}, .chip`, "endpoint = /cart × Overview");
  await shows(await open(html("diff", "before.sonde", "after.sonde"), ""), tab, "Flame graph");
});

test("no width cuts a figure off, or scrolls sideways", async () => {
  for (const width of [360, 700, 900, 1100, 1200, 1280, 1920]) {
    const page = await open(blog, "", { width });
    const overflowing = await page
      .locator("html, main .scroller, .findings > li, .endpoints td:is(.p50, .p95, .p99, .latency, .parts)")
      .evaluateAll((all) =>
        all.filter((one) => one.clientWidth === 0 || one.scrollWidth > one.clientWidth).map((one) => one.className),
      );
    assert.deepEqual(overflowing, [], `${width} pixels`);
  }
});

test("hostile names stay text on the Overview and in the legend", async () => {
  const markup = "<img src=x onerror=window.injected=1>";
  const page = await open(html("report", "hostile-site.sonde"), "");
  const { findings, endpoints, owners } = await page.evaluate(read);
  for (const text of [findings[0].text, findings[0].site, findings[0].owner, endpoints[0].name, owners[0].name]) {
    assert.ok(text.includes(markup), text);
  }
  await page.locator(".lead").click();
  await shows(page, "aside .full-text", markup);
  await press(page, "Flame graph");
  await shows(page, "main .legend li:first-child", `plugin ${markup}`);
  assert.deepEqual(await page.evaluate(() => [window.injected, document.images.length]), [undefined, 0]);
});

test("a request has the id that --request takes", async () => {
  const page = await open(site, "#view=requests");
  const id = (await rows(page))[0].at(-1);
  await page.locator("main tbody tr").first().click();
  await shows(page, "main .command", `sonde report --request ${id} site.sonde`);
  const { requests, slowest } = reportJson("--request", id, "site.sonde");
  assert.deepEqual([requests.count, slowest[0].duration], [1, 2.2e9]);
});
