import assert from "node:assert/strict";
import { test } from "node:test";
import { back, eventually, fragmentOf, graph, html, open, press, search, shows, type } from "./support.mjs";

const shop = html("report", "shop.sonde");

test("a search is one step of the history", async () => {
  const page = await open(shop);
  await type(page, "/ m d 5");
  await eventually(() => fragmentOf(page), "#search=md5");
  await back(page);
  await shows(page, "output", "");
  await graph(page).click(2, 0.9);
  await search(page, "md5");
  await back(page);
  await shows(page, "output", "");
  await graph(page).has(2, 0.02, /^Twig\\Template::render/);
});

test("the theme is no step, and going back keeps it", async () => {
  const page = await open(shop);
  await graph(page).click(2, 0.9);
  await press(page, "Switch theme");
  await back(page);
  await graph(page).has(2, 0.02, /^App\\Search::find/);
  assert.equal(await page.locator("html").getAttribute("data-theme"), "dark");
  assert.equal(await fragmentOf(page), "#view=flame&theme=dark");
});

test("a link names the same function in a report with other filters, or says that it is absent", async () => {
  const page = await open(shop);
  await graph(page).click(2, 0.9);
  const link = await fragmentOf(page);
  const same = await open(html("report", "--focus", "render", "shop.sonde"), link);
  await shows(same, "aside h2", "Template::render");
  await shows(same, "main .warning", "");
  await graph(same).has(2, 0.5, /^Twig\\Template::render/);
  const without = await open(html("report", "--focus", "find", "shop.sonde"), link);
  await shows(without, "aside", /^Twig\\Template::render × This function is not in this report/);
  await shows(without, "main .warning", "The zoom stops short: Twig\\Template::render has no frame here.");
});

test("a link names the same request in a report with other filters, or says that it is absent", async () => {
  const page = await open(shop, "#view=requests");
  await page.getByRole("row", { name: "/search" }).click();
  const search = await fragmentOf(page);
  await press(page, "← Requests");
  await page.getByRole("row", { name: "03:04:07" }).click();
  const third = await fragmentOf(page);
  const globex = html("report", "--label", "tenant=globex", "shop.sonde");
  const same = await open(globex, third);
  await shows(same, "main h2", "/cart");
  await press(same, "← Requests");
  await same.getByRole("row", { name: "03:04:07" }).click();
  assert.equal(await fragmentOf(same), third);
  await shows(await open(globex, search), "main h2", "That request is not in this report");
});

test("a link to a view that the page lacks shows the overview, with its own side panel", async () => {
  const page = await open(shop, "#view=running");
  await shows(page, ".tabs [aria-pressed=true]", "Overview");
  await shows(page, "aside", /^Where the time goes/);
});
