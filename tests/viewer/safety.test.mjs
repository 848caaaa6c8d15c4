import assert from "node:assert/strict";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { inflateSync } from "node:zlib";
import { choose, graph, html, open, press, rows, scratch, shows, sonde } from "./support.mjs";

/** All that the file holds, packed or not. */
function contents(path) {
  const text = readFileSync(path, "utf8");
  return text + inflateSync(Buffer.from(text.match(/id="columns">([^<]*)/)[1], "base64")).toString("latin1");
}

const withSource = ["--source", "--map", "/srv=nowhere", "--map", "/srv/www/=checkout", "settings.sonde"];

test("without --source, a page holds no code", async () => {
  const path = html("report", "settings.sonde");
  assert.doesNotMatch(contents(path), /SECRET|shown:/);
  const page = await open(path, "#view=functions");
  await page.getByRole("row", { name: "plain" }).first().click();
  await shows(page, "aside", /make the report with --source/);
});

test("--source embeds the sampled lines of functions, and no secret beside them", () => {
  const text = contents(html("report", ...withSource));
  assert.equal(text.match(/SECRET[^']*/g), null);
  const planted = readFileSync("tests/viewer/settings.txt", "utf8").match(/shown: \w+/g);
  // Once from the file with Unix line ends, and once from its copy with a byte order mark and CRLF.
  assert.deepEqual(text.match(/shown: \w+/g).sort(), [...planted, ...planted].sort());
  assert.doesNotMatch(text, /x0d/i);
});

test("source stands beside its cost, or the page says why it does not", async () => {
  const page = await open(html("report", ...withSource), "#view=functions");
  const pick = (name) =>
    page
      .locator("main tbody tr", { has: page.getByTitle(name, { exact: true }) })
      .first()
      .click();
  await pick("plain (settings.php)");
  await shows(page, ".source tr:nth-child(3)", /^20.0 ms 7 return md5\(\$text\) \. 'shown: <\/script> stays text';/);
  await pick("send (settings.php)");
  await shows(page, ".source", /'shown: method'.* }$/);
  await pick("/srv/www/settings.php");
  await shows(page, "aside", /Top-level code is never embedded/);
  await pick("moved");
  await shows(page, "aside", /may have changed/);
  await pick("piped");
  await shows(page, "aside", /could not be read.*--map FROM=TO/);
});

test("missing source and wrong mappings are explained", () => {
  const missing = sonde("report", "--html", "out.html", "--source", "--map", "/srv/ww=checkout", "settings.sonde");
  assert.match(missing.stderr, /cannot read the source of 16 functions, as in \/srv\/www\/settings.php.*--map FROM=TO/);
  const wrong = sonde("report", "--html", "out.html", "--source", "--map", "checkout", "settings.sonde");
  assert.deepEqual([wrong.status, /takes FROM=TO/.test(wrong.stderr)], [2, true]);
});

test("hostile names stay text in every view", async () => {
  const markup = '</script><img src=x onerror="window.injected=1"><!--<script>';
  const names = [markup, "esc\\x1B[31m", "nul\\x00;byte", "bad\\xFF\\xFE", "quote\"'\\", "__proto__"].sort();
  const path = html("report", "hostile.sonde");
  new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
  const page = await open(path);
  const firstCells = async () =>
    (await rows(page))
      .map(([name]) => name)
      .filter((name) => name !== "/app/index.php")
      .sort();
  assert.equal(await page.title(), `</title>${markup} · Sonde`);
  await graph(page).has(2, 0.05, /^<\/script><img/);
  await graph(page).click(2, 0.05);
  await press(page, "Functions");
  assert.deepEqual(await firstCells(), names);
  await press(page, "Requests");
  assert.deepEqual(await firstCells(), names);
  await page.locator("main tbody tr").first().click();
  await graph(page, "States and events").has(2, 0.001, /^Compile <\/script>/);
  await press(page, "About");
  await choose(page, "Label", `${markup} = ${markup}&=#,`);
  await page.reload();
  await shows(page, ".total", /^1.00 s/);
  assert.deepEqual(await page.evaluate(() => [window.injected, document.images.length]), [undefined, 0]);
});

test("a page is private, reproducible, and replaced only by a complete one", () => {
  const path = html("report", "shop.sonde");
  const first = readFileSync(path, "utf8");
  assert.equal(statSync(path).mode & 0o007, 0);
  assert.equal(readFileSync(html("report", "shop.sonde"), "utf8"), first);
  writeFileSync(join(scratch, "junk.sonde"), "not a recording");
  assert.equal(sonde("report", "--html", path, "junk.sonde").status, 1);
  assert.equal(readFileSync(path, "utf8"), first);
});
