import assert from "node:assert/strict";
import { test } from "node:test";
import { graph, html, open, press, rows, shows } from "./support.mjs";

const comparison = html("diff", "before.sonde", "after.sonde");

test("the differential flame graph colours real changes, and shows code that came and went", async () => {
  const page = await open(comparison);
  const flames = graph(page);
  const tint = async (share) => {
    const [red, , blue] = await flames.colour(2, share);
    return red - blue > 30 ? "red" : blue - red > 30 ? "blue" : "grey";
  };
  await shows(page, ".top .figures", /^Before 40.0 s After 55.1 s Change \+15.1 s \(\+37.8%\)$/);
  await flames.has(2, 0.2, /^steady 20.0 s → 20.1 s \+100 ms \(\+0.5%\), within noise/);
  await flames.has(2, 0.6, /^slower 10.0 s → 30.0 s \+20.0 s \(\+200.0%\) /);
  await flames.has(2, 0.9, /^removed 10.0 s → 0 −10.0 s \(gone\)/);
  await flames.has(2, 0.98, /^added 0 → 5.00 s \+5.00 s \(new\)/);
  assert.deepEqual(
    [await tint(0.2), await tint(0.6), await tint(0.9), await tint(0.97)],
    ["grey", "red", "blue", "red"],
  );
  await press(page, "After");
  await flames.has(2, 0.2, /^slower/);
  await press(page, "Inverted");
  await flames.has(2, 0.2, /index.php 10.0 s → 30.0 s/);
  await flames.has(1, 0.7, /^steady .* The function's self: \+100 ms \(\+0.5%\), within noise/);
  // Under steady, index.php has the verdict of its own total.
  assert.equal(await tint(0.7), "red");
});

test("the largest changes are listed", async () => {
  const page = await open(comparison);
  await shows(
    page,
    "aside section:first-child",
    "Changes in self slower +20.0 s removed −10.0 s added +5.00 s steady ~ +100 ms",
  );
  await press(page, "Functions");
  assert.deepEqual((await rows(page))[0], ["slower", "+20.0 s (+200.0%)", "+20.0 s (+200.0%)", "10.0 s", "30.0 s"]);
});

test("hostile names stay text in a comparison", async () => {
  const page = await open(html("diff", "hostile.sonde", "hostile.sonde"), "#view=functions");
  await shows(page, "main", /index.php No change No change 1.00 s 1.00 s <\/script><img src=x/);
  await shows(page, "aside", /No function's cost changed/);
  assert.equal(await page.evaluate(() => document.images.length), 0);
});
