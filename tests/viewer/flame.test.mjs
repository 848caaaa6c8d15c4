import assert from "node:assert/strict";
import { test } from "node:test";
import { back, eventually, fragmentOf, graph, html, open, press, rows, shows, type } from "./support.mjs";

const shop = html("report", "shop.sonde");

test("the flame graph shows each frame's share, the heaviest first", async () => {
  const page = await open(shop);
  await shows(page, ".masthead p", /2 Jan 2024.*03:04:05 UTC · 10.0 s · 1 process · 6 requests/);
  await shows(page, ".caveats", /Sonde dropped 7 samples/);
  await graph(page).has(0, 0.5, "All 10.0 s · 100.0%");
  await graph(page).has(2, 0.25, /^App\\Search::find 5.00 s · 50.0% \/app\/Search.php/);
  await graph(page).has(2, 0.6, /^App\\Cart::total 3.00 s · 30.0%/);
  await graph(page).has(3, 0.6, "md5 2.50 s · 25.0%");
});

test("every type has a flame graph", async () => {
  const page = await open(shop);
  for (const [name, heaviest] of [
    ["CPU", /total 3.00 s · 50.0%/],
    ["Wait", /find 4.00 s · 100.0%/],
    ["Allocated", /render 10.0 MiB/],
    ["Allocations", /render 500 /],
    ["Live heap", /total 5.00 MiB/],
    ["Peak heap", /find 15.0 MiB/],
    ["Exceptions", /find 3 /],
  ]) {
    await press(page, name);
    await graph(page).has(2, 0.1, heaviest);
  }
  await shows(page, "aside", /Exception classes PDOException 100.0%/);
});

test("the page opens with the type that was asked for", async () => {
  await shows(await open(html("report", "-t", "alloc", "shop.sonde")), ".total", /^10.0 MiB of allocated memory/);
});

test("a click zooms, and the URL and the Back button keep track", async () => {
  const page = await open(shop);
  await graph(page).click(2, 0.9);
  await graph(page).has(2, 0.02, /^Twig\\Template::render/);
  await graph(page).has(3, 0.2, "md5 500 ms · 5.0%");
  await page.reload();
  await graph(page).has(2, 0.03, /^Twig\\Template::render/);
  await shows(page, "aside", /Self 1.50 s · 15.0% Total 2.00 s · 20.0%/);
  await press(page, "Reset zoom");
  await graph(page).has(2, 0.02, /^App\\Search::find/);
  await back(page);
  await graph(page).has(2, 0.03, /^Twig\\Template::render/);
});

test("a search takes text or a regular expression, and counts nested matches once", async () => {
  const page = await open(shop);
  for (const [query, result] of [
    ["MD5", "30.0% in 1 function"],
    ["App\\Search", "50.0% in 1 function"],
    ["total$|^md5", "35.0% in 2 functions"],
    ["(", "No match"],
  ]) {
    await page.getByLabel("Search functions").fill(query);
    await shows(page, "output", result);
  }
  const plain = await graph(page).colour(3, 0.6);
  await page.getByLabel("Search functions").fill("md5");
  assert.notDeepEqual(await graph(page).colour(3, 0.6), plain);
  await page.keyboard.press("Enter");
  await shows(page, ".tooltip:visible", "md5 2.50 s · 25.0%");
  await page.keyboard.press("Enter");
  await shows(page, ".tooltip:visible", "md5 500 ms · 5.0%");
});

test("the inverted graph merges a leaf over its callers", async () => {
  const page = await open(shop);
  await press(page, "Inverted");
  await graph(page).has(1, 0.2, "PDO::query 4.00 s · 40.0%");
  await graph(page).has(1, 0.5, "md5 3.00 s · 30.0%");
  await graph(page).has(2, 0.5, /^App\\Cart::total 2.50 s/);
  await graph(page).has(2, 0.68, /^Twig\\Template::render 500 ms/);
});

test("callers and callees lead from function to function", async () => {
  const page = await open(shop);
  await press(page, "Callers and callees");
  await shows(page, "main h2", "Pick a function");
  await page.locator("aside").getByRole("button", { name: "md5" }).click();
  await graph(page, "Callers").has(-2, 0.4, /^App\\Cart::total 2.50 s/);
  await graph(page, "Callers").click(-2, 0.9);
  await shows(page, "aside h2", "Template::render");
  await graph(page).has(1, 0.1, "md5 500 ms · 5.0%");
});

test("colours tell application, vendor and built-in code apart, as the legend says", async () => {
  for (const systemTheme of ["light", "dark"]) {
    const page = await open(shop, "#view=flame", { systemTheme });
    const legend = await page
      .locator("main .legend li")
      .evaluateAll((items) =>
        items.map((item) => [item.textContent, getComputedStyle(item.firstChild).backgroundColor.match(/\d+/g)]),
      );
    const nearest = async (row, share) => {
      const colour = await graph(page).colour(row, share);
      const distance = ([, rgb]) => Math.hypot(...colour.map((value, i) => value - rgb[i]));
      return legend.slice(0, 3).sort((a, b) => distance(a) - distance(b))[0][0];
    };
    assert.deepEqual(
      [await nearest(2, 0.6), await nearest(2, 0.9), await nearest(3, 0.6)],
      ["Application", "Vendor", "Built-in"],
    );
  }
});

test("the theme follows the system until it is switched", async () => {
  const page = await open(shop, "#view=flame", { systemTheme: "dark" });
  const isDark = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 128);
  assert.equal(await isDark(), true);
  await press(page, "Switch theme");
  await page.reload();
  await page.locator("main").waitFor();
  assert.equal(await isDark(), false);
});

test("the keyboard alone explores the page", async () => {
  const page = await open(shop);
  await type(page, "g ArrowDown ArrowDown ArrowDown ArrowRight");
  await shows(page, ".tooltip:visible", /^App\\Cart::total/);
  await type(page, "Enter ArrowDown");
  await shows(page, ".tooltip:visible", /^md5 2.50 s/);
  await shows(page, "aside h2", "Cart::total");
  await type(page, "Escape Escape t 3 g ArrowDown Enter");
  assert.equal(await fragmentOf(page), "#view=functions&type=cpu&fn=Twig%5CTemplate%3A%3Arender");
  await shows(page, "aside h2", "Template::render");
  await type(page, "T s ArrowRight Shift+ArrowRight ArrowRight");
  await shows(page, ".summary", /^1.25 s of wall time.* 250 ms to 1.50 s/);
  await type(page, "/ m d Escape ?");
  await shows(page, "dialog[open] h2", "Keyboard shortcuts");
});

test("the function table sorts by any column, and counts recursion once", async () => {
  const page = await open(shop);
  await press(page, "Functions");
  const names = async () => (await rows(page)).map(([name]) => name).slice(0, 3);
  await eventually(names, ["PDO::query", "md5", "Twig\\Template::render"]);
  await press(page, "Total");
  assert.deepEqual((await rows(page))[1], ["App\\Search::find", "1.00 s10.0%", "5.00 s50.0%", "/app/Search.php:1"]);
  await press(page, "Total");
  await page.reload();
  await eventually(async () => (await names())[0], "Twig\\Template::render");
  await press(page, "Function");
  await eventually(names, ["/app/index.php", "App\\Cart::total", "App\\Search::find"]);
  await page.getByRole("row", { name: "total" }).last().click();
  await shows(page, ".source", "2.50 s 12 500 ms 14");
  await page.getByRole("row", { name: "find" }).click();
  await shows(page, ".source", "5.00 s 7");
});

test("the deepest stack can be scrolled to its leaf", async () => {
  const page = await open(html("report", "deep.sonde"));
  await graph(page).element.hover();
  // Chromium drops a turn of the wheel that comes before its first frame.
  await eventually(async () => {
    await page.mouse.wheel(0, 100_000);
    return graph(page).element.evaluate((view) => view.scrollHeight - view.clientHeight - view.scrollTop < 1);
  }, true);
  await graph(page).has(-1, 0.5, /^md5/);
  await shows(page, ".caveats", /too few samples to trust small shares: 1 of wall/);
});
