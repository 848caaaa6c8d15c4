// The page of `sonde serve`: ranges, filters, comparisons, links and the saved page.
import assert from "node:assert/strict";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { addressOf, becomes, newDirectory, proxy, record, serve, unixNow, visit } from "./servers.mjs";
import {
  back,
  choose,
  drag,
  eventually,
  graph,
  html,
  open,
  press,
  pressIn,
  rows,
  scratch,
  search,
  shows,
  sonde,
  type,
} from "./support.mjs";

let shared;

/** Release 1.4 of the shop 50 minutes ago, a worse 1.5 ten minutes ago, and a blog on another host three days ago. */
function site() {
  if (!shared) {
    const now = unixNow();
    const spool = newDirectory();
    record(spool, now - 3000, 200);
    record(spool, now - 600, 100, { version: "1.5", worse: true });
    record(spool, now - 3 * 86400, 20, { service: "blog", host: "web2", version: "7", cart: "/post" });
    shared = { spool, now };
  }
  return shared;
}

async function visitSite(t, fragment = "", options = {}) {
  const front = await proxy(t, await serve(t, site().spool));
  const page = await visit(t, front.link + fragment, options);
  await becomes(page, "current");
  return { page, front };
}

async function copiedLink(page) {
  await page.evaluate(() => (navigator.clipboard.writeText = async (text) => (window.copied = text)));
  await press(page, "Copy link");
  await shows(page, ".note", "Copied, with the range fixed");
  return page.evaluate(() => window.copied);
}

/** Returns the path of what the page hands to the browser as a download. */
async function savedPage(page) {
  await page.evaluate(() => {
    const create = URL.createObjectURL;
    URL.createObjectURL = (blob) => create((window.saved = blob));
    HTMLAnchorElement.prototype.click = function () {
      window.savedAs = this.download;
    };
  });
  await press(page, "Save page");
  await shows(page, ".note", "Saved");
  const [name, text] = await page.evaluate(async () => [window.savedAs, await window.saved.text()]);
  assert.match(name, /^sonde-(report|diff)-\d{8}-\d{6}\.html$/);
  writeFileSync(join(scratch, name), text);
  return join(scratch, name);
}

const zone = "zone=UTC&zone=+00:00";

test("a spool opens on its last quarter of an hour, and the range moves by presets, steps and Back", async (t) => {
  const { page } = await visitSite(t);
  await shows(page, ".total", /^8.00 s of wall time in 100 requests/);
  assert.deepEqual(await addressOf(page), { since: "15m" });
  await pressIn(page, "Range", "Hour");
  await shows(page, ".total", /^18.0 s of wall time in 300 requests/);
  await pressIn(page, "Range", "All");
  await shows(page, ".total", /^19.0 s of wall time in 320 requests/);
  await back(page);
  await back(page);
  await shows(page, ".total", /^8.00 s/);
  await press(page, "Earlier");
  await shows(page, "main h2", "Nothing was recorded in this range");
  await type(page, ", ,");
  await shows(page, ".total", /^10.0 s/);
  const { since, until } = await addressOf(page);
  assert.equal(until - since, 900);
  await press(page, "Zoom out");
  await type(page, "z z");
  await eventually(() => addressOf(page), { since: "2h" });
  await shows(page, ".total", /^18.0 s/);
  await shows(page, ".pulse", "Live");
});

test("the strip narrows the range, by mouse or keys, and the server gives that range in more detail", async (t) => {
  const start = site().now - 3000;
  const { page, front } = await visitSite(t, `#view=about&since=${start}&until=${start + 200}`);
  await shows(page, "main", /selects in steps of 500 ms/);
  await drag(page, 0.251, 0.349);
  await shows(page, ".total", /^1.00 s of wall time in 20 requests/);
  await shows(page, "main", /selects in steps of 50.0 ms/);
  assert.ok(front.asked.includes(`api/view?since=@${start + 50}&until=@${start + 70}&${zone}`), front.asked.join("\n"));
  await type(page, "s ArrowRight Escape Enter ArrowLeft Enter");
  await eventually(() => addressOf(page), { view: "about", since: `${start + 68}`, until: `${start + 70}` });
  await back(page);
  await back(page);
  await shows(page, ".total", /^10.0 s/);

  const field = (seconds) => new Date(seconds * 1000).toISOString().slice(0, 19).replace(/:00$/, "");
  await type(page, "r");
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("To", { exact: true }).fill(field(start - 1));
  await press(dialog, "Show");
  await shows(page, "dialog[open] .warning", "A range must end after it starts.");
  await dialog.getByLabel("To", { exact: true }).fill(field(start + 40));
  await press(dialog, "Show");
  await shows(page, ".total", /^2.00 s of wall time in 40 requests/);
});

test("a recording opens on all of it, an idle spool where its data is, and an empty one says so", async (t) => {
  const page = await visit(t, (await serve(t, join(scratch, "shop.sonde"))).link);
  await shows(page, ".total", /^10.0 s of wall time in 6 requests/);
  await shows(page, ".live [aria-pressed=true]", "All");
  await shows(page, ".tabs", /Memory About$/);
  assert.equal(await page.locator(".pulse").isVisible(), false);
  await press(page, "Requests");
  await page.getByRole("row", { name: "/search" }).click();
  await graph(page, "Flame chart").has(2, 0.5, /^PDO::query 4.00 s/);

  const spool = newDirectory();
  await visit(t, (await serve(t, spool)).link);
  await shows(page, "main h2", "Nothing has been recorded");
  record(spool, unixNow() - 5 * 86400, 20);
  await visit(t, (await serve(t, spool)).link);
  await shows(page, ".total", /^1.00 s of wall time in 20 requests/);
  await pressIn(page, "Range", "Day");
  await press(page, "Show the latest data");
  await shows(page, ".total", /^1.00 s/);
});

test("the server filters by service, host and endpoint, and the menus still offer the others", async (t) => {
  const { page, front } = await visitSite(t, "#view=overview&since=all&label.endpoint=/search");
  await shows(page, ".total", /^9.60 s of wall time in 160 requests/);
  await choose(page, "Endpoint", "/cart");
  await shows(page, ".total", /^9.00 s of wall time in 150 requests/);
  await choose(page, "Host", "web2");
  await shows(page, "main h2", "Nothing in this range passes the filters");
  assert.ok(front.asked.includes(`api/view?label=endpoint=/cart&label=host=web2&${zone}`), front.asked.join("\n"));
  await press(page, "Clear the filters");
  await choose(page, "Service", "blog");
  await eventually(async () => (await rows(page)).map(([name]) => name), ["/search", "/post"]);
  await shows(page, ".marks", "");
  await choose(page, "Service", "shop");
  await shows(page, ".marks", "1.5");
  await page.locator("[data-code=repeated_operation] .lead").click();
  await shows(page, ".chip", "service = shop × endpoint = /cart ×");
  assert.equal((await addressOf(page)).since, "all");
});

test("under a filter, the menu offers the other endpoints as they are folded", async (t) => {
  const spool = newDirectory();
  record(spool, unixNow() - 600, 100, { cart: "GET /blog/post%d" });
  const page = await visit(t, `${(await serve(t, spool)).link}#view=overview&since=all&label.endpoint=/search`);
  await shows(page, ".total", /^3.00 s of wall time in 50 requests/);
  await choose(page, "Endpoint", "GET /blog/{*}");
  await shows(page, ".total", /^2.00 s of wall time in 50 requests/);
});

test("a deploy is marked and explained, and leads to the comparison", async (t) => {
  const { page } = await visitSite(t, "#view=flame&since=1h");
  await shows(page, ".marks", "1.5");
  const strip = await page.getByLabel("Time strip").boundingBox();
  const age = unixNow() - (site().now - 600);
  const at = ((await page.locator(".marks li").boundingBox()).x - strip.x) / strip.width;
  assert.ok(Math.abs(at - (1 - age / 3600)) < 0.01, `${at}`);
  await press(page, "1 endpoint got worse with 1.5");
  await shows(page, ".deploy .heading:has(h2)", /^Deploy shop 1.4 → 1.5 at /);
  await shows(page, ".deploy li", /^\/cart slower more queries .*SELECT price FROM prices/);
  await press(page, "Show the whole comparison");
  await shows(page, ".top .figures", /^Before 50.0 ms After 80.0 ms/);
  await shows(page, "aside .changes", /SELECT price FROM prices.* 2.50 → 17.5 calls/);
  await back(page);
  await press(page.locator(".deploy"), "/cart");
  await shows(page, ".top .figures", /^Before 40.0 ms After 100 ms/);

  const offline = await open(html("report", "--since", "1h", site().spool), "");
  await shows(offline, ".marks", "1.5");
  assert.match(await offline.locator(".marks span").getAttribute("title"), /^Deploy of shop 1.4 → 1.5 at /);
});

test("the latest deploy is explained unasked, and any other by its flag", async (t) => {
  const spool = newDirectory();
  record(spool, unixNow() - 3000, 100);
  record(spool, unixNow() - 2000, 100, { version: "1.5", worse: true });
  record(spool, unixNow() - 1000, 100, { version: "1.6", worse: true });
  const page = await visit(t, `${(await serve(t, spool)).link}#since=1h`);
  await shows(page, ".deploy[data-verdict=same] .scope", /^shop 1.5 → 1.6/);
  await shows(page, ".deploy li, .notices .worse", "");
  await type(page, "2");
  await page.getByRole("button", { name: /^Deploy of shop 1.4 → 1.5/ }).click();
  await shows(page, ".deploy[data-verdict=worse] li", /^\/cart slower/);
  await page.reload();
  await shows(page, ".deploy[data-verdict=worse] .scope", /^shop 1.4 → 1.5/);
});

test("any two releases or ranges compare, in any type and for any endpoint", async (t) => {
  const { page } = await visitSite(t, "#since=15m");
  await type(page, "v");
  await press(page.getByRole("dialog"), "Compare");
  await shows(page, ".chip", "service = shop ×");
  await shows(page, "h1", "version 1.4 → version 1.5");
  assert.deepEqual(await page.getByRole("group", { name: "Type" }).getByRole("button").allTextContents(), [
    "Wall",
    "CPU",
    "Wait",
    "Allocated",
    "Allocations",
    "Exceptions",
    "Operations",
    "Read",
    "Written",
  ]);
  await pressIn(page, "Type", "Operations");
  await choose(page, "Endpoint", "/cart");
  await shows(page, ".top .figures", /^Before 5 After 35 /);
  await press(page, "Swap");
  await shows(page, ".top .figures", /^Before 35 After 5 /);
  await press(page, "← Leave the comparison");
  await shows(page, ".total", /^5.00 s of wall time in 50 requests/);

  const { now } = site();
  await page.evaluate((hash) => (location.hash = hash), `#since=${now - 1800}&until=${now}`);
  await shows(page, ".total", /^8.00 s/);
  await press(page, "Compare…");
  await page.getByRole("combobox", { name: "Before" }).selectOption("The period before");
  await page.getByRole("combobox", { name: "After" }).selectOption("The range on the strip");
  await press(page.getByRole("dialog"), "Compare");
  await shows(page, ".top .figures", /^Before 50.0 ms After 80.0 ms/);
  assert.equal((await addressOf(page)).before, `@${now - 3600}..@${now - 1800}`);
  await press(page, "Functions");
  const saved = await open(await savedPage(page), "");
  await shows(saved, ".tabs [aria-pressed=true]", "Functions");
  await shows(saved, ".top .figures", /^Before 50.0 ms After 80.0 ms/);
});

test("a copied link and a saved page show the same view later, and hold no token", async (t) => {
  const spool = newDirectory();
  record(spool, unixNow() - 100, 20);
  const server = await serve(t, spool);
  const page = await visit(t, server.link);
  await shows(page, ".live [aria-pressed=true]", "All");
  await choose(page, "Endpoint", "/cart");
  await becomes(page, "current");
  await pressIn(page, "Type", "CPU");
  await press(page, "Flame graph");
  await graph(page).click(2, 0.5);
  await search(page, "total");
  const [link, path] = [await copiedLink(page), await savedPage(page)];
  assert.ok(![link, page.url(), readFileSync(path, "utf8")].some((text) => text.includes(server.token)));

  record(spool, Number(new URLSearchParams(link).get("until")) + 1, 20);
  for (const opening of [() => visit(t, link), () => open(path, "")]) {
    const again = await opening();
    await shows(again, ".summary", /^300 ms of CPU time in 10 requests.* endpoint = \/cart ×$/);
    await shows(again, "aside h2", "Cart::total");
    await shows(again, "output", "100.0% in 1 function");
    await shows(again, "main .plain", "Reset zoom");
  }

  await page.evaluate(() => (navigator.clipboard.writeText = () => Promise.reject(new Error("Not allowed"))));
  await type(page, "l");
  assert.equal(await page.getByLabel("Copy this link").inputValue(), link);
});

test("a view that rests on history says so", async (t) => {
  const spool = newDirectory();
  // The last hour starts within these ten minutes.
  const minute = Math.floor(unixNow() / 60) * 60 - 3840;
  const file = record(spool, minute, 600);
  const { status, stderr } = sonde("archive", "--once", spool);
  assert.equal(status, 0, stderr);
  rmSync(file);
  const page = await visit(t, `${(await serve(t, spool)).link}#since=1d`);
  await shows(page, ".total", /^30.0 s of wall time in 600 requests/);
  await shows(page, ".caveats", /History .*minute/);
  await pressIn(page, "Range", "Hour");
  await shows(page, ".total", /in (360|300|240) requests/);
  await becomes(page, "current");
  await shows(page, ".caveats .warning", "");
  await page.evaluate((hash) => (location.hash = hash), `#since=${minute + 10}&until=${minute + 20}`);
  await shows(page, ".total", /^3.00 s of wall time in 60 requests/);
  await shows(page, ".caveats .warning", /the range is wider than asked/);
});

test("hostile names stay text in the live page, and it fits a narrow window", async (t) => {
  const markup = '<img src=x onerror="window.injected=1">&a=#,';
  const spool = newDirectory();
  const names = { service: markup, host: markup, cart: markup };
  record(spool, unixNow() - 600, 100, { ...names, version: `${markup}1` });
  record(spool, unixNow() - 300, 100, { ...names, version: `${markup}2`, worse: true });
  const page = await visit(t, (await serve(t, spool)).link, { width: 380, height: 700 });
  const fits = () => page.evaluate(() => document.documentElement.scrollWidth <= innerWidth);
  await shows(page, ".deploy li .site", markup);
  assert.ok(await fits());
  await page.locator(".deploy li .site").click();
  await shows(page, ".top .figures", /^Before 40.0 ms After 100 ms/);
  await page.reload();
  await shows(page, ".top .figures", /^Before 40.0 ms After 100 ms/);
  await type(page, "v");
  assert.ok(await fits());
  assert.deepEqual(await page.evaluate(() => [window.injected, document.images.length]), [undefined, 0]);
});
