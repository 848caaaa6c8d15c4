import assert from "node:assert/strict";
import { test } from "node:test";
import {
  eventually,
  focused,
  graph,
  html,
  open,
  openRequest,
  press,
  rows,
  search,
  shows,
  sonde,
  type,
} from "./support.mjs";

const names = html("report", "names.sonde");
const lexer = html("report", "lexer.sonde");

const catalogue = ["Shop\\Catalogue::find", "Shop\\Catalogue::findAll"];
const searches = [
  ["\\Shop\\Catalogue", catalogue],
  ["\\Twig\\Template", ["Twig\\Template::render"]],
  ["Shop\\Product|Shop\\Catalogue", [...catalogue, "Shop\\Product::price"]],
  ["\\Twig\\Lexer::lex()|md5()", ["Twig\\Lexer::lex", "md5"]],
  ["Shop\\Catalogue::find()", catalogue],
  ["[gc]", []],
  ["[compile]", ["[compile]"]],
  ["[gc]|md5", ["md5"]],
  ["^[gm]", ["gc_collect_cycles", "md5"]],
  ["product", ["Shop\\product_count"]],
  ["(?i)^shop.product", ["Shop\\Product::price", "Shop\\product_count"]],
  ["find$", ["Shop\\Catalogue::find"]],
  ["^{closure\\:", ["{closure:routes.php:4}"]],
  ["vendor/twig", ["Twig\\Lexer::lex", "Twig\\Template::render"]],
  ["functions.php", []],
  ["^(get|find|set)$", []],
  ["^md5$|Lexer::lex()x", ["md5"]],
  ["[compile]|m.5", ["[compile]"]],
  ["[gc]|[php]", []],
];

async function found(page, text) {
  await search(page, text);
  return (await rows(page)).map(([name]) => name).sort();
}

test("a search takes names as PHP writes them, and a marker only as plain text", async () => {
  const page = await open(names, "#view=functions");
  for (const [text, expected] of searches) {
    assert.deepEqual(await found(page, text), expected, text);
  }
});

test("a search finds what --focus keeps", async () => {
  const page = await open(names, "#view=functions");
  const [inPage, inCommand] = [{}, {}];
  for (const [text] of searches) {
    const { stdout, stderr } = sonde("report", "--json", "-n", "100", "--focus", text, "names.sonde");
    inCommand[text] = stdout
      ? JSON.parse(stdout)
          .functions.map(({ name }) => name)
          .sort()
      : stderr;
    inPage[text] = await found(page, text);
  }
  assert.deepEqual(inPage, inCommand);
});

test("stepping reaches every matching function, however thin or far from the zoom", async () => {
  for (const view of ["zoomed", "inverted", "chart"]) {
    const page = await (view === "chart"
      ? openRequest(lexer)
      : open(lexer, view === "zoomed" ? "#view=flame" : "#graph=up"));
    if (view === "zoomed") {
      await graph(page).click(2, 0.1);
    }
    await search(page, "Twig\\Lexer");
    for (const step of [1, 2, 3, 4, 5, 6, 7, 8, 1]) {
      await type(page, "Enter");
      await shows(page, ".tooltip:visible", new RegExp(`^Twig\\\\Lexer::step${step} `));
      await shows(page, "output", `${step} of 8 · 40.0% in 8 functions`);
    }
    await type(page, "Shift+Enter");
    await shows(page, "output", /^8 of 8/);
  }
});

test("in the table, n goes to the next row", async () => {
  const page = await open(lexer);
  await search(page, "Lexer");
  await press(page, "Functions");
  await press(page, "CPU");
  await type(page, "n n");
  await eventually(() => focused(page), /Lexer::step2/);
  await shows(page, "output", /^2 of 8/);
  await shows(page, ".tooltip:visible", "");
  await type(page, "N");
  await shows(page, "aside h2", "Lexer::step1");
});
