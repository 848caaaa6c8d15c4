// The page of `sonde serve` as time passes: new data, logins, and a server that is slow, busy or away.
import assert from "node:assert/strict";
import { test } from "node:test";
import { addressOf, becomes, newDirectory, proxy, record, serve, skip, soon, unixNow, visit } from "./servers.mjs";
import { eventually, focused, graph, press, pressIn, shows, type } from "./support.mjs";

/** A spool with 1 s of requests. `grow` adds as much again, and lets time pass; `growTo` waits for it. */
async function following(t, fragment = "") {
  const spool = newDirectory();
  record(spool, unixNow() - 800, 20);
  const server = await serve(t, spool);
  const front = await proxy(t, server);
  const page = await visit(t, front.link + fragment);
  await shows(page, ".total", /^1.00 s/);
  const grow = () => (record(spool, unixNow() - 100, 20), skip(page, 100));
  const reaches = (total) => soon(page, () => page.locator(".total").innerText(), total);
  const growTo = (total) => (record(spool, unixNow() - 100, 20), reaches(total));
  return { page, front, server, spool, grow, growTo, reaches };
}

test("new data leaves the reader's tab, zoom, typing, menu, scrolling and focus alone", async (t) => {
  const { page, growTo } = await following(t, "#view=flame&since=15m");
  await graph(page).click(2, 0.3);
  await type(page, "/ p a r");
  const steps = await page.evaluate(() => history.length);
  await growTo(/^2.00 s/);
  await type(page, "t 1");
  await shows(page, "output", /in 11 functions/);
  await shows(page, "aside h2", "Search::find");
  await shows(page, "main .plain", "Reset zoom");
  assert.equal(await page.evaluate(() => history.length), steps);

  await page.mouse.move(0, 0);
  await type(page, "Escape g ArrowDown ArrowDown");
  await growTo(/^3.00 s/);
  await type(page, "ArrowRight");
  assert.match(await page.locator("main .spoken").textContent(), /^Index::part/);

  await type(page, "3");
  await page.locator("main tbody tr").nth(40).focus();
  const place = async () => [
    (await focused(page)).split(" ")[0],
    await page.locator("main .scroller").evaluate((pane) => pane.scrollTop),
  ];
  const before = await place();
  assert.ok(before[1] > 0);
  await growTo(/^4.00 s/);
  assert.deepEqual(await place(), before);

  await type(page, "e c a");
  await growTo(/^5.00 s/);
  await type(page, "r Enter");
  await shows(page, ".chip", "endpoint = /cart ×");
});

test("it stands still while it is paused or hidden, or a request is open", async (t) => {
  const { page, front, grow, reaches } = await following(t, "#view=requests&since=15m");
  const standsStill = async (name, total) => {
    await skip(page, 0);
    const asked = front.count(name);
    await grow();
    assert.equal(front.count(name), asked);
    await shows(page, ".total", total);
  };
  const hide = (hidden) =>
    page.evaluate((value) => Object.defineProperty(document, "hidden", { value, configurable: true }), hidden);
  await press(page, "Pause");
  await standsStill("", /^1.00 s/);
  assert.ok((await addressOf(page)).paused > 0);
  await type(page, "p");
  await reaches(/^2.00 s/);
  await hide(true);
  await standsStill("", /^2.00 s/);
  await hide(false);
  await reaches(/^3.00 s/);
  await page.locator("main tbody tr").first().click();
  await shows(page, ".pulse", "Held while a request is open");
  await standsStill("view", /^3.00 s/);
  await type(page, "Escape");
  await reaches(/^4.00 s/);
});

test("a slow server gets no pile of requests, and its late answer replaces no newer one", async (t) => {
  const { page, front, spool } = await following(t);
  record(spool, unixNow() - 3000, 40);
  const held = [];
  front.intercept = (url, pass) => (url.startsWith("api/view") ? held.push(pass) : pass());
  await soon(page, () => held.length, 1);
  await skip(page, 100);
  assert.equal(held.length, 1);
  await pressIn(page, "Range", "Hour");
  await becomes(page, "coming");
  await eventually(() => held.length, 2);
  await shows(page, ".total", /^1.00 s/);
  held[1]();
  await shows(page, ".total", /^3.00 s/);
  held[0]();
  await skip(page, 0);
  await shows(page, ".total", /^3.00 s/);
  await becomes(page, "current");
});

test("a busy, refusing or absent server is named, the view stays, and the page recovers", async (t) => {
  const { page, front, server, grow } = await following(t);
  front.intercept = (url, pass, response) =>
    url.startsWith("api/view") ? response.writeHead(503, { "Retry-After": 1 }).end('{"error":"too many"}') : pass();
  await grow();
  await shows(
    page,
    ".trouble p",
    /^The server is busy. What you see is from .*\d\d:\d\d:\d\d. The page keeps trying.$/,
  );
  await becomes(page, "stale");
  await press(page, "Functions");
  await shows(page, "main tbody tr:first-child", /^Cart::total 300 ms/);
  front.intercept = (url, pass) => pass();
  await shows(page, ".total", /^2.00 s/);
  await becomes(page, "current");

  await page.evaluate(() => (location.hash = "#since=15m&before=nonsense&after=version%3D1.4"));
  await shows(page, ".trouble p", /^The server refuses: .*'nonsense'.* What you see is still: The last 15 minutes.$/);
  await page.evaluate(() => (location.hash = "#since=teatime"));
  await shows(page, ".trouble p", /^The address has "teatime" for a time. Choose a range./);
  await pressIn(page, "Range", "Hour");
  await becomes(page, "current");

  await server.stop();
  await skip(page, 100);
  await shows(page, ".trouble p", /^The server cannot be reached: its proxy answers 502./);
  await shows(page, ".total", /^2.00 s/);
});

test("the token leaves the address and is kept, and a wrong or outdated one asks again for the same view", async (t) => {
  const spool = newDirectory();
  record(spool, unixNow() - 100, 20);
  const first = await serve(t, spool);
  const view = "#view=functions&since=1h&type=cpu";
  const page = await visit(t, first.base + view);
  const logIn = async (text) => {
    await page.getByLabel("Token").fill(text);
    await type(page, "Enter");
  };
  await logIn("é");
  await shows(page, "dialog[open] .warning", "A token is one word of ASCII characters.");
  await logIn("not-the-token");
  await shows(page, "dialog[open] .warning", "The server does not accept that token.");
  await logIn(first.token);
  await shows(page, ".total", /^900 ms of CPU time/);

  for (const url of [
    first.base + view,
    `${first.base}?token=outdated${view}`,
    `${first.base + view}&token=${first.token}`,
  ]) {
    await visit(t, url);
    await shows(page, ".total", /^900 ms of CPU time/);
    assert.equal(page.url(), first.base + view);
  }
  assert.deepEqual(await page.context().cookies(), []);

  await first.stop();
  await skip(page, 100);
  await shows(page, ".trouble p", /^The server does not answer./);
  const second = await serve(t, spool, { port: first.port });
  await skip(page, 100);
  await shows(page, "dialog[open] .warning", /^The server does not accept the token that this browser had./);
  await type(page, "Escape");
  await shows(page, ".total", /^900 ms/);
  await press(page, "Log in");
  await logIn(second.link);
  await becomes(page, "current");
  assert.equal(page.url(), first.base + view);
});
