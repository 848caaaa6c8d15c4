import assert from "node:assert/strict";
import { test } from "node:test";
import { threads, workers } from "./real.mjs";
import { choose, fragmentOf, html, open, press, shows, type } from "./support.mjs";

const deaths = html("report", "deaths");

test("of eight real workers, the one that grows comes first, with its line", async () => {
  const { path, leaker } = workers();
  const page = await open(html("report", path));
  await press(page, "The heap keeps growing");
  await shows(
    page,
    ".growth",
    /per job 1 of 8 heaps kept growing.* allocated it worker.php:15 · values from json_decode/,
  );
  await shows(page, "main .legend li:nth-child(2)", leaker);
  await choose(page, "Process", `Process ${leaker} (growing)`);
  await page.reload();
  await shows(page, ".memory > :nth-child(n + 3)", /^Heap in use: 1 process.* This heap kept growing/);
  await press(page, "Process");
  await type(page, "ArrowDown Enter");
  await shows(page, ".memory > :nth-child(n + 3)", /^Heap in use: 1 process.* No lasting growth/);
});

test("the threads of one process have their own curves, requests and links", async () => {
  const { path, pid } = threads();
  const report = html("report", path);
  const page = await open(report, "#view=memory");
  await shows(page, ".growth", /1 of 3 heaps kept growing/);
  const curves = await page.locator("main .legend li", { hasText: `${pid}, thread` }).allTextContents();
  assert.equal(new Set(curves).size, 3);
  await choose(page, "Process", `Process ${curves[1]}`);
  await page.reload();
  await shows(page, "main .legend", `Process ${curves[1]}`);
  await press(page, "Requests");
  const keys = await page.locator("main tbody tr").evaluateAll((all) => all.map((row) => row.dataset.key));
  assert.equal(new Set(keys).size, keys.length);
  await page.getByRole("row", { name: "SendInvoice" }).first().click();
  const thread = await page.locator("main dd", { hasText: "thread" }).textContent();
  assert.ok(curves.includes(thread));
  await shows(await open(report, await fragmentOf(page)), "main .figures div:last-child dd", thread);
});

test("the newest deaths are listed, and each opens to what held its heap", async () => {
  const page = await open(deaths);
  await press(page, "55 deaths at the memory limit");
  await shows(page, "main", /50 of 55 deaths at the memory limit, the newest first \S+ process 55 .*? process 54 /);
  await page.getByRole("button", { name: "process 54 asked" }).click();
  await shows(
    page,
    ".death",
    /^Endpoint export54 Line \/app\/Search.php:7 In use 7.00 MiB of 8.00 MiB .* hoard54 a.php:9 7.00 MiB/,
  );
});

test("the heap of a thread that has ended is no longer live", async () => {
  await shows(await open(html("report", "relay.sonde"), "#view=memory"), "main", /Most live at one time: 4.00 MiB/);
});

test("memory is added up only if it was live at one time, and each limit is its own", async () => {
  const page = await open(deaths, "#view=memory");
  await shows(page, "main", /with limits from 8.00 MiB to 12.0 MiB.* Most live at one time: 7.00 MiB in 1 process/);
  await choose(page, "Process", "Process 55");
  await type(page, "g ArrowLeft");
  await shows(page, ".tooltip:visible", /memory_limit 12.0 MiB$/);
  await type(page, "ArrowLeft");
  await shows(page, ".tooltip:visible", /memory_limit 8.00 MiB$/);
});
