import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { build, choose, open, press, shows } from "./support.mjs";

test("make demo ends with a page that leads to the shop's three faults", async () => {
  const printed = execFileSync(
    "make",
    ["-s", "--no-print-directory", "demo", `BUILD=${process.env.BUILD ?? "build"}`],
    {
      encoding: "utf8",
      stdio: "pipe",
    },
  );
  const path = join(build, "demo/shop.html");
  assert.ok(printed.endsWith(`file://${path}\n`));
  const page = await open(path, "");
  await shows(
    page,
    "[data-code=repeated_operation]",
    /Catalogue::find Catalogue.php:\d+ application SELECT details FROM/,
  );
  await press(page, "Flame graph");
  await press(page, "Wait");
  await choose(page, "Endpoint", "GET /cart");
  await page.getByLabel("Search functions").fill("Storefront::cart");
  await page.locator("aside li button").first().click();
  await shows(page, ".source [data-heaviest]", /\$this->warehouse->stock\(/);
  await page.locator(".chip").click();
  await press(page, "Memory");
  await page
    .getByRole("list", { name: "Most live" })
    .getByRole("button")
    .filter({ hasText: "Catalogue::find" })
    .click();
  await shows(page, ".source [data-heaviest]", /json_decode/);
});
