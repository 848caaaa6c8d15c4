import assert from "node:assert/strict";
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
  rows,
  search,
  shows,
  type,
} from "./support.mjs";

const shop = html("report", "shop.sonde");
const routes = html("report", "routes.sonde");

function scrolled(page) {
  return page.locator("main .scroller").evaluate((view) => Math.round(view.scrollTop));
}

function inWindow(locator) {
  return locator.evaluate((element) => {
    const { top, bottom, right } = element.getBoundingClientRect();
    return top >= 0 && bottom <= innerHeight && right <= innerWidth;
  });
}

test("the menu of endpoints can be searched, and leaves the keys to the page", async () => {
  const page = await open(routes);
  await type(page, "e 4 4");
  await shows(page, "[role=option]:nth-child(-n+2):visible", "route44 route144");
  await type(page, "ArrowDown Enter c");
  await shows(page, ".chip", "endpoint = route144 ×");
  await shows(page, "main h2", "Pick a function");
  await choose(page, "Endpoint", "route449");
  await type(page, "c g ArrowDown ArrowDown ArrowDown");
  await shows(page, ".tooltip:visible", /^action449/);
  await type(page, "e x");
  await shows(page, ".popup:visible", "No match");
  await type(page, "Escape");
  await shows(page, ".popup:visible", "");
  await shows(page, ".chip", "endpoint = route449 ×");
});

test("inverting keeps the zoomed frame", async () => {
  const page = await open(shop);
  await graph(page).click(2, 0.6);
  await press(page, "Inverted");
  await graph(page).has(0, 0.5, /^App\\Cart::total 3.00 s/);
  await graph(page).has(1, 0.5, "md5 2.50 s · 25.0%");
  await graph(page).has(1, 0.9, /^App\\Cart::total 500 ms/);
  await graph(page).click(1, 0.5);
  await graph(page).has(1, 0.9, /^md5/);
  await type(page, "i");
  await graph(page).has(2, 0.02, /^App\\Cart::total/);
});

test("in a narrow window, what a click or a search opens is in view", async () => {
  for (const [width, height] of [
    [683, 650],
    [420, 740],
  ]) {
    const page = await open(shop, "#view=flame", { width, height });
    await graph(page).click(2, 0.6);
    await eventually(() => inWindow(page.locator("aside .figures")), true);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), true);
    await open(shop, "#view=flame", { width, height });
    await search(page, "md5");
    await eventually(() => inWindow(page.locator("aside li").first()), true);
    await type(page, "Enter");
    await eventually(() => inWindow(page.locator(".tooltip")), true);
  }
});

test("a new filter closes the open request", async () => {
  const page = await openRequest(shop);
  await choose(page, "Endpoint", "/cart");
  assert.equal((await rows(page)).length, 5);
});

test("the list of requests keeps its place while one is open", async () => {
  const page = await open(routes, "#view=requests");
  const row = page.locator("main tbody tr").nth(80);
  await row.scrollIntoViewIfNeeded();
  const position = await scrolled(page);
  assert.ok(position > 1000);
  await row.click();
  await press(page, "← Requests");
  assert.equal(await scrolled(page), position);
  assert.match(await focused(page), /^route81 /);
});

test("a drag, the wheel and keys zoom the flame chart", async () => {
  const page = await openRequest(shop);
  const { x, y, width } = await graph(page, "Flame chart").element.locator("canvas").boundingBox();
  const seconds = async () =>
    (await fragmentOf(page))
      .match(/span=(\d+)-(\d+)/)
      ?.slice(1)
      .map((time) => Math.round(time / 1e8) / 10);
  await page.mouse.move(x + 0.2 * width, y + 30);
  await page.mouse.down();
  await page.mouse.move(x + 0.6 * width, y + 30, { steps: 3 });
  await page.mouse.up();
  await eventually(seconds, [1, 3]);
  await shows(page, "aside h2", "");
  await page.mouse.move(x + 0.5 * width, y + 30);
  await page.mouse.wheel(0, -300);
  await eventually(seconds, [1.5, 2.5]);
  await type(page, "g - ]");
  await eventually(seconds, [1.5, 3.5]);
  await back(page);
  await eventually(seconds, [1, 3]);
});

test("a table sorts from its top, and keeps the rows that were added", async () => {
  const page = await open(routes, "#view=functions");
  await page.getByRole("button", { name: "Show more" }).click();
  await page.locator("main tbody tr").nth(190).click();
  await shows(page, "aside h2", "action191");
  assert.equal(await page.locator("main tbody tr").count(), 400);
  assert.ok((await scrolled(page)) > 1000);
  await press(page, "Function");
  assert.equal(await scrolled(page), 0);
});

test("Enter on an entry of a list leaves the focus there", async () => {
  const page = await open(shop);
  const entry = (name) => page.locator("aside").getByRole("button", { name });
  await entry("/cart").press("Enter");
  await eventually(() => focused(page), "/cart 100.0%");
  await entry("render").press("Enter");
  await shows(page, "aside h2", "Template::render");
  await type(page, "Tab");
  assert.equal(await focused(page), "×");
  await type(page, "Enter");
  await eventually(() => focused(page), /^Template::render/);
  await press(page, "Memory");
  await page.locator("main li button").press("Enter");
  await shows(page, "aside h2", "Cart::total");
  assert.match(await focused(page), /^Cart::total Cart.php:12/);
});
