// The panel at the side: the selected function, or else where to start looking.
import type { FunctionInfo } from "../model/payload";
import type { Store } from "../state";
import { button, type Child, el } from "../ui/dom";
import { amount, percent, shortName } from "../ui/format";
import { figures, functionName, place, shareStyle, swatch } from "../ui/widgets";
import { filterByLabel } from "./filters";
import type { Scene } from "./scene";
import { annotatedSource } from "./source";

export interface Ranked {
  label: Child;
  figure: string;
  share: number;
  choose: () => void;
}

export function ranking(title: string, entries: Ranked[]): Child {
  const items = entries.map(({ label, figure, share, choose }) =>
    el("li", {}, button({ style: shareStyle(share) }, choose, label, el("span", "figure", figure))),
  );
  return (
    entries.length > 0 &&
    el("section", {}, el("h3", {}, title), el("ol", { class: "ranking", "aria-label": title }, ...items))
  );
}

export function functionHeading(store: Store, info: FunctionInfo): Child[] {
  return [
    el(
      "header",
      {},
      el("h2", {}, swatch(info.origin), shortName(info.name)),
      button({ class: "icon", "aria-label": "Close" }, () => store.go({ fn: 0 }), "×"),
    ),
    shortName(info.name) !== info.name && info.name !== info.file && el("p", "place", info.name),
    info.file !== "" && el("p", "place", place(info)),
  ];
}

export function neighboursButton(store: Store): Child {
  const { view, graph } = store.state;
  return (
    (view !== "flame" || graph !== "around") &&
    button("plain", () => store.go({ view: "flame", graph: "around", zoom: [] }), "Show callers and callees")
  );
}

function functionDetails(scene: Scene, fn: number): Child[] {
  const { store, report, type, weights, request } = scene;
  const cost = (value: number): string => `${amount(value, type.unit)} · ${percent(value, weights.sum)}`;
  return [
    ...functionHeading(store, report.data.functions[fn]),
    figures([
      ["Self", cost(weights.functionSelf[fn])],
      [request ? "Total in this request" : "Total", cost(weights.functionTotal[fn])],
    ]),
    neighboursButton(store),
    el("h3", {}, "Lines"),
    ...annotatedSource(scene, fn),
  ];
}

function overview({ store, report, type, selection, weights, request, matches }: Scene): Child[] {
  const ranked = (label: Child, value: number, choose: () => void): Ranked => ({
    label,
    figure: percent(value, weights.sum),
    share: value / weights.sum,
    choose,
  });
  const values = matches ? weights.functionTotal : weights.functionSelf;
  const functions = weights
    .functions()
    .filter((fn) => values[fn] > 0 && (!matches || matches[fn] === 1))
    .sort((a, b) => values[b] - values[a])
    .slice(0, 12)
    .map((fn) => ranked(functionName(report.data.functions[fn]), values[fn], () => store.go({ fn })));
  const byLabel = request ? undefined : report.byLabel(type, selection);
  const labelled = (key: string): Ranked[] =>
    (byLabel?.get(key) ?? [])
      .filter(([, part]) => part > 0)
      .slice(0, 8)
      .map(([value, part]) =>
        ranked(el("span", { class: "text", title: value }, value), part, () => filterByLabel(store, key, value)),
      );
  return [
    ranking(
      matches ? "Matches, with what they call" : `Heaviest ${request ? "in this request" : "functions"}, by self`,
      functions,
    ),
    ranking("Exception classes", labelled("exception")),
    ranking("Endpoints", labelled("endpoint")),
    weights.sum > 0 && el("p", "hint", "Select a function to see its lines, callers and callees."),
  ];
}

export function sidePanel(scene: Scene): Child[] {
  const { fn } = scene.store.state;
  return fn > 0 && fn < scene.report.data.functions.length ? functionDetails(scene, fn) : overview(scene);
}
