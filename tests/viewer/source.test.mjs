import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { choose, drag, eventually, graph, html, open, press, rows, search, shows, type } from "./support.mjs";

const script = execFileSync("viewer/node_modules/.bin/esbuild", ["tests/viewer/held-source.mjs", "--bundle"], {
  encoding: "utf8",
});

function withHeldSource(path) {
  const text = readFileSync(path, "utf8");
  writeFileSync(path, `${text.slice(0, text.lastIndexOf("<script>"))}<script>${script}</script>`);
  return path;
}

const shop = withHeldSource(html("report", "shop.sonde"));

async function openAndHold(fragment) {
  const page = await open(shop, fragment);
  await page.evaluate(() => (window.holding = true));
  return page;
}

/** Answers or fails the questions that are open, the newest first, and lets the page draw after each. */
function settle(page, how = "answer", count = Infinity) {
  return page.evaluate(
    async ([how, count]) => {
      for (let left = count; left > 0 && window.held.length > 0; left--) {
        await window.held.pop()[how]();
        await new Promise((resolve) => setTimeout(resolve));
      }
    },
    [how, count],
  );
}

test("a late answer to an older selection never replaces a newer one", async () => {
  const page = await openAndHold();
  await press(page, "Allocated");
  await choose(page, "Endpoint", "/search");
  await press(page, "CPU");
  await shows(page, ".top [aria-pressed=true]", "CPU");
  await shows(page, "[aria-busy=true] .total", /^10.0 s of wall time/);
  await settle(page);
  await shows(page, "[aria-busy=false] .total", "1.00 s of CPU time");
  await graph(page).has(2, 0.9, /^App\\Search::find 1.00 s/);
  await page.getByLabel("Time strip").hover();
  await shows(page, ".tooltip:visible", /CPU: /);
});

test("an older answer that comes first is not shown as the newer selection's", async () => {
  const page = await openAndHold();
  await drag(page, 0.001, 0.199);
  await page.evaluate(() => window.held.reverse());
  await settle(page, "answer", 1);
  await shows(page, "[aria-busy=true] .total", /^10.0 s/);
  await settle(page);
  await shows(page, ".summary", /^2.00 s of wall time 0 to 2.00 s/);
});

test("a late timeline does not reopen a request that was left", async () => {
  const page = await openAndHold("#view=requests");
  await page.getByRole("row", { name: "/search" }).click();
  await press(page, "Memory");
  await settle(page);
  await shows(page, "main .memory > h3", /^Heap in use/);
});

test("a failure is shown and can be tried again, unless it is an older selection's", async () => {
  const page = await openAndHold();
  await press(page, "CPU");
  await settle(page, "fail");
  await shows(page, "main", "This view could not be loaded The server went away. Try again");
  await press(page, "Try again");
  await press(page, "Wait");
  await settle(page, "answer", 2);
  await settle(page, "fail");
  await graph(page).has(3, 0.5, /^PDO::query 4.00 s/);
});

test("a zoom, a search and the theme ask nothing", async () => {
  const page = await openAndHold();
  await graph(page).click(2, 0.6);
  await type(page, "d i");
  await search(page, "md5");
  await shows(page, "output", "30.0% in 1 function");
  assert.equal(await page.evaluate(() => window.held.length), 0);
});

test("every view draws from answers that come late, as copies", async () => {
  const page = await open(shop, "#view=requests");
  await page.getByRole("row", { name: "/search" }).click();
  await graph(page, "Flame chart").has(2, 0.5, /^PDO::query 4.00 s/);
  await press(page, "Memory");
  await page.getByRole("list", { name: "Most live" }).getByRole("button").filter({ hasText: "Cart::total" }).click();
  await shows(page, ".source", "5.00 MiB 12");
  await press(page, "Functions");
  await eventually(async () => (await rows(page))[0]?.[0], "json_decode");
  const diff = await open(withHeldSource(html("diff", "before.sonde", "after.sonde")));
  await shows(diff, ".top .figures", /^Before 40.0 s After 55.1 s/);
});
