// The page against the terminal, figure by figure.
import assert from "node:assert/strict";
import { test } from "node:test";
import { parse, reads } from "./figures.mjs";
import { queries, threads, workers } from "./real.mjs";
import { html, open, reportJson, shows, sonde } from "./support.mjs";

function squeezed(text) {
  return text.replace(/\s+/g, " ").trim();
}

/** Runs in the page. */
function read() {
  const all = (selector, pick) => [...document.querySelectorAll(selector)].map(pick);
  const list = (name) =>
    all(`ol[aria-label^="${name}"] > li`, (item) => ({
      title: item.querySelector("[title]").title,
      figure: item.querySelector(".figure").textContent,
      minor: item.matches(".minor"),
    }));
  return {
    heading: document.querySelector(".masthead p").textContent,
    total: document.querySelector(".total")?.textContent,
    change: all(".top dd", (figure) => figure.textContent)[2],
    lines: all(".caveats p", (line) => line.textContent),
    warnings: all(".caveats .warning", (line) => line.textContent),
    rows: all("main tbody tr", (row) =>
      [...row.cells].map((cell) => (cell.querySelector(".bar span") ?? cell).textContent),
    ),
    owners: list("Owners"),
    categories: list("Categories"),
    self: list("Changes in self"),
    totals: list("Changes in total"),
    growth: list("Growth per"),
  };
}

function compareType(shown, report) {
  const { type, totals, functions, groups = [], categories, warnings, requests } = report;
  reads(shown.total, totals[type], type);
  assert.deepEqual(
    shown.warnings,
    warnings.map(({ text }) => text),
  );
  assert.deepEqual(shown.rows.map(([name]) => name).sort(), functions.map(({ name }) => name).sort());
  for (const [name, self, total] of shown.rows) {
    const row = functions.find((row) => row.name === name);
    reads(self, row.self, `${type}, self of ${name}`);
    reads(total, row.total, `${type}, total of ${name}`);
  }
  const owners = groups.filter(({ self }) => self > 0);
  assert.deepEqual(shown.owners.map(({ title }) => title).sort(), owners.map(({ name }) => name).sort());
  shown.owners.forEach(({ title, figure }) => reads(figure, owners.find(({ name }) => name === title).self, title));
  const entries = categories.flatMap(({ callers, ...category }) => [category, ...callers.slice(0, 3)]);
  // Of callers that tie, any may be the third.
  const candidates = categories.flatMap(({ callers, ...category }) => [category, ...callers]);
  assert.equal(shown.categories.length, entries.length);
  shown.categories.forEach(({ title, figure, minor }, i) => {
    reads(figure, entries[i].value, `${type}, ${title}`);
    const names = ({ name, function: caller, file, line }) =>
      minor ? `${caller}\n${file ?? ""}${line ? `:${line}` : ""}` : name;
    assert.ok(
      candidates.some((entry) => entry.value === entries[i].value && names(entry) === title),
      title,
    );
  });
  const served = requests.web + requests.jobs;
  if (served > 1 && type === "wall") {
    reads(shown.heading.match(/\S+ requests/)[0], served, "the heading");
    reads(shown.total.split(" in ")[1], served, "the count");
    reads(shown.total.split("requests, ")[1], totals.wall / served, "the mean");
  }
}

const recordings = {
  "a shop": () => "shop.sonde",
  "several packages": () => "names.sonde",
  operations: () => "blog.sonde",
  "real queries": queries,
  plugins: () => "site.sonde",
  jobs: () => "jobs.sonde",
  deaths: () => "deaths",
  keepers: () => "keepers",
  "real workers": () => workers().path,
  "real threads": () => threads().path,
};

for (const [name, record] of Object.entries(recordings)) {
  test(`page and terminal agree on ${name}`, async () => {
    // Paths are no code, and have no owners.
    const json = (type) => reportJson(...(type === "retained" ? [] : ["--by", "owner"]), "-t", type, record());
    const { totals, heap_growth: growth, retainers } = json("heap");
    const page = await open(html("report", record()));
    for (const type of Object.keys(totals)) {
      await page.evaluate((fragment) => (location.hash = fragment), `view=functions&type=${type}`);
      await page.locator(`[aria-busy=false] [data-key="Type:${type}"][aria-pressed=true]`).waitFor();
      compareType(await page.evaluate(read), json(type));
    }
    if (growth.per_request) {
      const { rate } = growth.per_request;
      // An array that did not grow is listed only as a guess at the keeper.
      const sites = growth.per_request.sites.filter(({ bytes }) => bytes > 0 || retainers.length === 0);
      await page.evaluate(() => (location.hash = "view=memory"));
      reads(await page.locator(".growth h2").textContent(), rate, "growth");
      const shown = (await page.evaluate(read)).growth;
      assert.deepEqual(
        shown.map(({ title }) => title),
        sites.map((site) => `${site.function}\n${site.file}:${site.line}`),
      );
      shown.forEach(({ title, figure }, i) => reads(figure.split(" · ")[1], sites[i].bytes, title));
    }
  });
}

/** Runs in the page. */
function readOperations() {
  return [...document.querySelectorAll("main tbody tr")].map(({ cells }) => {
    const lines = (cell) => [...cell.firstChild.children].map((line) => line.textContent);
    const [kind, , , , most, errors, target = ""] = [...cells].map((cell) => cell.textContent);
    return { kind, text: lines(cells[1])[0], calls: lines(cells[2]), time: lines(cells[3]), most, errors, target };
  });
}

for (const [name, record, fragment = "", ...filters] of [
  ["operations", () => "blog.sonde"],
  ["one endpoint's operations", () => "blog.sonde", "&label.endpoint=/post", "--label", "endpoint=/post"],
  ["real operations", queries],
]) {
  test(`the Operations tab and the JSON agree on ${name}`, async () => {
    const { operations, endpoints, requests } = reportJson(...filters, record());
    const served = requests.web + requests.jobs;
    const page = await open(html("report", record()), `#view=operations${fragment}`);
    const list = (title) =>
      page
        .locator(`ol[aria-label^="${title}"] > li`)
        .evaluateAll((items) =>
          items.map((item) => [item.querySelector("[title]").title, item.querySelector(".figure").textContent]),
        );
    const listed = await list("Endpoints, with queries");
    assert.ok(listed.some(([endpoint]) => endpoint === "/post"));
    for (const [endpoint, figure] of listed.filter(([, figure]) => figure.includes("quer"))) {
      const { operations: counts, count } = endpoints.find(({ name }) => name === endpoint);
      reads(figure, counts.sql / count, endpoint);
    }
    const shown = await page.evaluate(readOperations);
    assert.ok(operations.length > 3);
    assert.equal(shown.length, operations.length);
    for (const [i, { kind, text, target, calls, time, most, errors }] of shown.entries()) {
      const truth = operations.find((one) => one.kind === kind && one.text === text && (one.target ?? "") === target);
      assert.equal(truth.time, operations[i].time, "the order");
      assert.deepEqual(
        [calls[0], most, errors],
        [truth.count, truth.max_per_request, truth.errors].map((count) => count.toLocaleString("en")),
      );
      reads(calls[1], truth.count / served, text);
      reads(time[0], truth.time, text);
      reads(time[1], truth.time / served, text);
      await page.locator("main tbody tr").nth(i).click();
      await shows(page, "aside .full-text", text);
      const sites = new Map(await list("Asked for at"));
      assert.equal(sites.size, truth.sites.length);
      for (const site of truth.sites) {
        const [count, spent] = sites.get(`${site.function}\n${site.file}:${site.line}`).split(" · ");
        reads(count, site.count, text);
        reads(spent, site.time, text);
      }
    }
  });
}

const diffs = [
  ["jobs that all sleep longer", true, "jobs.sonde", "slower-jobs.sonde"],
  ["one job that stalls", false, "jobs.sonde", "stalled-jobs.sonde"],
  ["two releases", true, "before.sonde", "after.sonde"],
  ["a side that never waits", true, "-t", "wait", "sleepless.sonde", "jobs.sonde"],
  ["time spent waiting for a CPU", false, "--hide", "md5", "uneven.sonde", "uneven.sonde"],
];

for (const [name, grew, ...args] of diffs) {
  test(`page, terminal and gate agree on ${name}`, async () => {
    const { stdout, status } = sonde("diff", "--fail-above", "0", ...args);
    const page = await open(html("diff", ...args));
    const shown = await page.evaluate(read);
    assert.deepEqual([status, /^\+.*\)$/.test(shown.change)], [grew ? 3 : 0, grew]);
    const [opening, ...tables] = stdout.split(/\nChanges in .*\n/);
    const lines = shown.lines.filter((line) => !line.startsWith("Filters"));
    assert.equal(lines.join(" "), squeezed(opening.replace(/^Warning/gm, "")));
    [shown.self, shown.totals].forEach((listed, i) => {
      const rows = tables[i]
        .trim()
        .split("\n")
        .slice(1)
        .map((row) => row.trim().split(/ {2,}/));
      const marks = (figure) => figure.replace("−", "-").match(/^(~ )?[+-]/)[0];
      assert.deepEqual(
        listed.map(({ title, figure }) => [title, marks(figure)]),
        rows.map((row) => [row.at(-1), marks(row[0])]),
      );
      rows.forEach(([change], row) =>
        reads(listed[row].figure, parse(change).value, listed[row].title, parse(change).slack),
      );
    });
  });
}

test("a comparison names its filters, and what a side has lost", async () => {
  const page = await open(html("diff", "--hide", "md5", "evicted", "jobs.sonde"));
  await shows(page, ".caveats", /^Before evicted: .* The spool evicted recordings .* After .* Filters --hide md5$/);
});

test("two releases give one box, and closures of two files give two", async () => {
  const page = await open(html("report", "releases"));
  await page.keyboard.press("g");
  for (const [key, box] of [
    ["ArrowDown", /^All/],
    ["ArrowDown", /index.php 8.00 s/],
    ["ArrowDown", /^handle 4.00 s/],
    ["ArrowRight", /admin\/routes.php\S* 2.40 s/],
    ["ArrowRight", /shop\/routes.php\S* 1.60 s/],
  ]) {
    await page.keyboard.press(key);
    await shows(page, ".tooltip:visible", box);
  }
});
