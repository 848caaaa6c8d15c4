import assert from "node:assert/strict";
import { test } from "node:test";
import { choose, eventually, graph, html, open, pressIn, shows, type } from "./support.mjs";

const site = html("report", "site.sonde");

/** Runs in the page. */
function legendOf(items) {
  const rgb = (item) => getComputedStyle(item.firstChild).backgroundColor.match(/\d+/g).map(Number);
  return items.map((item) => [item.textContent, rgb(item)]);
}

function legend(page) {
  return page.locator("main .legend li").evaluateAll(legendOf);
}

/** The entry of the legend whose colour a box has, or a shade of it. */
function coloured(page, row, share, expected) {
  return eventually(async () => {
    const [box, entries] = [await graph(page).colour(row, share), await legend(page)];
    const surface = await page
      .locator(".workspace")
      .evaluate((one) => getComputedStyle(one).backgroundColor.match(/\d+/g).map(Number));
    const isShade = (rgb) =>
      [1, 0.93, 0.86, 0.79, 0.72].some((part) =>
        rgb.every((value, i) => Math.abs(value * part + surface[i] * (1 - part) - box[i]) < 2),
      );
    return entries.filter(([, rgb]) => isShade(rgb)).map(([name]) => name);
  }, [expected]);
}

test("with plugins, the flame graph has the colours of owners, and a plugin's has all that it calls", async () => {
  for (const theme of ["light", "dark"]) {
    const page = await open(site, `#view=flame&theme=${theme}`);
    await shows(page, "main .legend", "plugin rates WordPress theme plain plugin seo");
    await graph(page).has(4, 0.42, /^wp_kses 3.00 s · 10.0% Charged to plugin seo/);
    await graph(page).has(3, 0.53, /^wp_kses 2.00 s · 6.7% Charged to WordPress/);
    await page.mouse.move(0, 0);
    await coloured(page, 4, 0.42, "plugin seo");
    await coloured(page, 3, 0.53, "WordPress");
    await coloured(page, 4, 0.1, "plugin rates");
    await coloured(page, 3, 0.9, "theme plain");
  }
});

test("a frame that merges several owners has the one with the most of it", async () => {
  const page = await open(site, "#graph=up");
  await graph(page).has(1, 0.85, /^wp_kses 5.00 s .* Charged to plugin seo/);
  await graph(page).has(2, 0.9, /^render 2.00 s .* Charged to WordPress/);
});

test("the colours can be switched, and without plugins they start as origins", async () => {
  const page = await open(site);
  await pressIn(page, "Colour", "Origin");
  await shows(page, "main .legend", /^Application Vendor/);
  await open(html("report", "shop.sonde"));
  await shows(page, "main .legend", /^Application Vendor/);
  await type(page, "o");
  await shows(page, "main .legend", /^application twig$/);
});

test("a zoom does not move the graph, wherever the legend would wrap", async () => {
  for (const width of [1300, 1400, 1500]) {
    const page = await open(site, "#colour=origin", { width });
    const { y } = await graph(page).element.boundingBox();
    await graph(page).click(2, 0.1);
    await page.getByRole("button", { name: "Reset zoom" }).waitFor();
    assert.equal((await graph(page).element.boundingBox()).y, y);
  }
});

test("choosing an owner colours it alone", async () => {
  const page = await open(site, "");
  await page.locator("aside").getByRole("button", { name: "plugin seo" }).click();
  await shows(page, "main .legend", "plugin seo Others");
  await coloured(page, 4, 0.42, "plugin seo");
  await coloured(page, 4, 0.1, "Others");
  await type(page, "Escape");
  await shows(page, "main .legend", /^plugin rates/);
});

test("the selection's heaviest owners have colours, which the report's heaviest keep", async () => {
  const page = await open(html("report", "packages.sonde"), "#colour=owner");
  const before = new Map(await legend(page));
  assert.deepEqual([before.size, new Set([...before.values()].map(String)).size], [9, 9]);
  await shows(page, "aside", /2 lighter owners: 170 ms · 10.5%/);
  await choose(page, "Endpoint", "/rare");
  await shows(page, "main .legend", "acme/p2 acme/p12");
  assert.deepEqual(new Map(await legend(page)).get("acme/p2"), before.get("acme/p2"));
  await coloured(page, 1, 0.9, "acme/p12");
});
