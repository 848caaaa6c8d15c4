import { test } from "node:test";
import { graph, html, open, openRequest, reportJson, shows } from "./support.mjs";

test("every caller in a mutual recursion shows, with the line of its call, as in the terminal", async () => {
  const page = await open(html("report", "mutual.sonde"), "#graph=around");
  await page.locator("aside").getByRole("button", { name: "parse" }).click();
  const { callers } = reportJson("--function", "parse", "mutual.sonde").function;
  const time = (total) => (total < 1e9 ? `${total / 1e6} ms` : `${(total / 1e9).toFixed(2)} s`);
  const terminal = callers.map((at) => `${at.function} ${at.file.slice("/app/".length)}:${at.line} ${time(at.total)}`);
  const list = 'aside [aria-label="Called from"]';
  await shows(page, list, "main main.php:3 1.00 s block Parser.php:25 600 ms block Parser.php:31 300 ms");
  await shows(page, list, terminal.join(" "));
  await graph(page, "Callers").has(-2, 0.5, "block 900 ms · 90.0% Calls at /app/Parser.php:25, 31");
  await graph(page, "Callers").has(-2, 0.95, "main 100 ms · 10.0% Calls at /app/main.php:3");
});

test("a function that calls itself is one frame", async () => {
  const path = html("report", "recursive.sonde");
  await graph(await open(path)).has(3, 0.5, /^md5 10.0 ms/);
  await graph(await open(path, "#graph=up")).has(3, 0.5, /^\/app\/index.php 10.0 ms/);
  await graph(await openRequest(path), "Flame chart").has(2, 0.5, /^md5 10.0 ms/);
});
