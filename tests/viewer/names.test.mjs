// Hooks, patterns and templates, which have slashes, backslashes and parentheses in their names.
import assert from "node:assert/strict";
import { test } from "node:test";
import { html, open, rows, search, shows } from "./support.mjs";

const path = html("report", "known-names.sonde");
const [init, save, event, pattern, template, block] = [
  "do_action(init)",
  "do_action(acf/save_post)",
  "Events\\Dispatcher::dispatch(App\\Login)",
  "preg_match(/a\\/b::(\\d+/)",
  "shop/product.html.twig",
  "shop/product.html.twig::block(body)",
];

test("shortening takes only a namespace from a hook, a pattern or a template", async () => {
  const page = await open(path);
  const short = [init, save, "Dispatcher::dispatch(App\\Login)", pattern, template, block];
  await shows(page, "[aria-label^=Heaviest] .name", short.join(" "));
});

test("a search finds them by their names, as --focus does", async () => {
  const page = await open(path, "#view=functions");
  for (const [text, ...expected] of [
    ...[init, save, event, pattern, block].map((name) => [name, name]),
    [template, template, block],
    ["^do_action$", init, save],
    [`${init}|${block}`, init, block],
    ["\\Events\\Dispatcher::dispatch(App\\Login)", event],
  ]) {
    await search(page, text);
    assert.deepEqual(
      (await rows(page)).map(([name]) => name),
      expected,
      text,
    );
    const focused = await open(html("report", "--focus", text, "known-names.sonde"), "#view=functions");
    assert.deepEqual(
      (await rows(focused)).map(([name]) => name),
      expected,
      `--focus ${text}`,
    );
    await open(path, "#view=functions");
  }
});
