import assert from "node:assert/strict";
import { copyFileSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { eventually, html, open, openRequest, scratch, shows, type } from "./support.mjs";

const shop = html("report", "shop.sonde");
const names = html("report", "names.sonde");

function swatches(page, legend) {
  return page
    .locator(`${legend} li:has(.swatch)`)
    .evaluateAll((items) =>
      items.map((item) => [
        item.textContent,
        getComputedStyle(item.firstChild).backgroundColor.match(/\d+/g).map(Number),
      ]),
    );
}

function distance(a, b) {
  return Math.hypot(...a.map((value, i) => value - b[i]));
}

test("one and none read as they should", async () => {
  await shows(await open(names, "#type=exceptions"), ".total", "1 exception");
  await shows(await open(shop, "#type=wait&label.endpoint=/cart"), ".total", "No waiting time in 5 requests");
});

test("names that end alike keep as much as tells them apart", async () => {
  const page = await open(names);
  await shows(
    page,
    "aside li:nth-child(n+9) .name",
    "vendor/autoload.php Twig/autoload.php Psr/Log/autoload.php Acme/Log/autoload.php",
  );
  await shows(page, "aside li:nth-child(-n+3) .name", "Catalogue::find Catalogue::findAll Shop\\Product::price");
});

test("a closure's name is never cut", async () => {
  await shows(await open(names), "aside li:nth-child(8) .name", "{closure:routes.php:4}");
});

test("long paths leave room for both sides of a comparison, and for what it compares", async () => {
  const paths = ["before", "after"].map((side) => {
    const path = join(scratch, "a-long-directory/".repeat(12), side, "profile.sonde");
    mkdirSync(dirname(path), { recursive: true });
    copyFileSync(join(scratch, `${side}.sonde`), path);
    return path;
  });
  const page = await open(html("diff", ...paths), "", { width: 800 });
  await shows(page, "h1", "before/profile.sonde → after/profile.sonde");
  const cut = (parts) => parts.filter((part) => part.scrollWidth > part.clientWidth).length;
  assert.equal(await page.locator(".masthead :is(h1, h1 > span, p)").evaluateAll(cut), 0);
});

test("waiting and the engine have colours of their own", async () => {
  const page = await openRequest(shop);
  for (const theme of ["light", "dark"]) {
    const colours = new Map(await swatches(page, "main .legend"));
    assert.ok(distance(colours.get("Waiting"), colours.get("Engine")) > 70, theme);
    await type(page, "d");
  }
});

test("each heap curve has a colour of its own, and the keyboard reads it", async () => {
  const page = await open(html("report", "fleet/0.sonde", "fleet/1.sonde", "fleet/2.sonde"), "#view=memory");
  await type(page, "g ArrowLeft ArrowLeft");
  const colours = await swatches(page, "main .legend");
  assert.deepEqual(colours.map(([pid]) => pid).sort(), ["1", "2", "3"]);
  for (const [i, [pid, colour]] of colours.entries()) {
    assert.ok(distance(colour, colours[(i + 1) % 3][1]) > 100);
    await shows(page, ".tooltip:visible", new RegExp(`^Process ${pid} 15.0 MiB at`));
    const isDrawn = (drawn, rgb) => {
      const copy = new OffscreenCanvas(drawn.width, drawn.height).getContext("2d");
      copy.drawImage(drawn, 0, 0);
      const { data } = copy.getImageData(0, 0, drawn.width, drawn.height);
      return data.some((_, at) => at % 4 === 0 && rgb.every((value, k) => Math.abs(data[at + k] - value) < 3));
    };
    await eventually(() => page.locator("main canvas").evaluate(isDrawn, colour), true);
    await type(page, "ArrowDown");
  }
});
