// The panel at the side: the selected function, or else where to start looking.
import type { OperationCost } from "../data/source";
import { topDown } from "../model/flame";
import { type NamedFunction, placeAfter } from "../model/names";
import { callerCosts } from "../model/stacks";
import type { Store } from "../state";
import { button, type Child, el } from "../ui/dom";
import { amount, mean, percent } from "../ui/format";
import { type Ranked, ranking } from "../ui/ranking";
import { figures, functionName, place, scopedHeading, swatch } from "../ui/widgets";
import { whyEmpty } from "./empty";
import { filterByLabel } from "./filters";
import { categoryList } from "./groups";
import { isOperationSelected, operationDetails, operationList, operationsSummary } from "./operation-side";
import { ownerList } from "./owners";
import { costText, isFiltered, type Scene } from "./scene";
import { annotatedSource } from "./source";
import { type Words, wordsOf } from "./words";

function closeButton(store: Store): HTMLElement {
  return button({ class: "icon", "aria-label": "Close", "data-key": "close" }, () => store.go({ fn: "" }), "×");
}

/** For a link that was made from another report. */
export function absentFunction(store: Store, words: Words): Child[] {
  return [
    el("header", {}, el("h2", {}, store.state.fn), closeButton(store)),
    el("p", "warning", `This ${words.one} is not in this report. The link may come from one with other filters.`),
  ];
}

export function functionHeading(store: Store, info: NamedFunction): Child[] {
  return [
    el("header", {}, el("h2", {}, swatch(info.origin), info.short), closeButton(store)),
    info.short !== info.name && info.name !== info.file && el("p", "place", info.name),
    info.file !== "" && el("p", "place", place(info)),
  ];
}

export function neighboursButton(store: Store, words: Words): Child {
  const { view, graph } = store.state;
  return (
    (view !== "flame" || graph !== "around") &&
    button("plain", () => store.go({ view: "flame", graph: "around", climb: [] }), `Show ${words.around.toLowerCase()}`)
  );
}

/** Every line that calls the function, as `report --function` lists them. */
function callerList({ store, type, weights, fn }: Scene, words: Words): Child {
  const { stacks, functions } = weights.tree;
  const entries = callerCosts(stacks, weights.byStack, fn).map(({ fn: caller, line, total }): Ranked => {
    const { name, short, file } = functions[caller];
    const at = line > 0 && file !== "" ? `:${line}` : "";
    return {
      key: name + at,
      label: el(
        "span",
        { class: "text", title: `${name}\n${file}${at}` },
        short,
        at !== "" && el("small", {}, placeAfter(name, file, line)),
      ),
      figure: amount(total, type.unit),
      share: total / weights.functionTotal[fn],
      choose: () => store.go({ fn: name }),
    };
  });
  return ranking(words.from, entries);
}

function functionDetails(scene: Scene): Child[] {
  const { store, type, weights, fn, timeline } = scene;
  // A selection outlasts a change of type.
  const paths = type.paths || ["step", "class"].includes(weights.tree.functions[fn].origin);
  const words = wordsOf({ paths });
  return [
    ...functionHeading(store, weights.tree.functions[fn]),
    figures([
      ["Self", costText(scene, weights.functionSelf[fn])],
      [timeline ? "Total in this request" : "Total", costText(scene, weights.functionTotal[fn])],
    ]),
    neighboursButton(store, wordsOf(type)),
    ...(paths ? [] : [el("h3", {}, "Lines"), ...annotatedSource(scene)]),
    callerList(scene, words),
  ];
}

function ranked({ weights }: Scene, key: string, label: Child, value: number, choose: () => void): Ranked {
  return { key, label, figure: percent(value, weights.sum), share: value / weights.sum, choose };
}

/** A note follows a value faintly. */
function labelled(scene: Scene, wanted: string, notes = new Map<string, string>()): Ranked[] {
  return (scene.timeline ? [] : scene.sums.byLabel)
    .filter(([[key], part]) => key === wanted && part > 0)
    .slice(0, 8)
    .map(([[key, value], part]) => {
      const label = el("span", { class: "text", title: value }, value);
      const entry = ranked(scene, value, label, part, () => filterByLabel(scene.store, key, value));
      const note = notes.get(value);
      return note ? { ...entry, figure: el("span", {}, el("small", "hint", `${note} · `), entry.figure) } : entry;
    });
}

function endpointList(scene: Scene): Child {
  const { queries } = scene.operations;
  const known = queries.some(([, count]) => count > 0);
  const notes = queries.map(([name, count]) => [name, `${mean(count)} ${count === 1 ? "query" : "queries"}`] as const);
  return known
    ? ranking("Endpoints, with queries per request", labelled(scene, "endpoint", new Map(notes)))
    : ranking("Endpoints", labelled(scene, "endpoint"));
}

function heaviest(scene: Scene, among: number[], values: Float64Array, limit: number): Ranked[] {
  const { store, weights } = scene;
  return among
    .filter((fn) => values[fn] > 0)
    .sort((a, b) => values[b] - values[a])
    .slice(0, limit)
    .map((fn) => {
      const info = weights.tree.functions[fn];
      return ranked(scene, info.name, functionName(info), values[fn], () => store.go({ fn: info.name }));
    });
}

function functionList(scene: Scene, limit: number, matches?: Uint8Array): Child {
  const { type, weights, timeline } = scene;
  return matches
    ? ranking(wordsOf(type).matches, heaviest(scene, weights.present(matches), weights.functionTotal, limit))
    : ranking(
        `Heaviest ${timeline ? "in this request" : "functions"}, by self`,
        heaviest(scene, weights.functions(), weights.functionSelf, limit),
      );
}

/** By self, a list of steps would be led by "[]", which says nothing. */
function pathLists(scene: Scene, limit: number): Child[] {
  const { weights } = scene;
  const roots = topDown(weights).children.map(({ fn }) => fn);
  const classes = weights.functions().filter((fn) => weights.tree.functions[fn].origin === "class");
  return [
    ranking("Roots, with what they keep", heaviest(scene, roots, weights.functionTotal, limit)),
    ranking("Classes, with what their objects keep", heaviest(scene, classes, weights.functionTotal, limit)),
  ];
}

/** The Overview's other half, which follows the selection. */
function besideOverview(scene: Scene): Child[] {
  const { store, type, selection, weights } = scene;
  const endpoint = selection.labels.find(([key]) => key === "endpoint")?.[1];
  const to = (view: string, label: string): Child =>
    button({ class: "plain", "data-key": view }, () => store.go({ view, sort: "" }), label);
  const scope = isFiltered(scene) ? "In the selection" : "Follows the selection";
  return [
    scopedHeading(endpoint ?? (type.id === "wall" ? "Where the time goes" : type.label), scope),
    weights.sum === 0 && el("p", "hint", whyEmpty(scene)),
    isFiltered(scene) &&
      el(
        "div",
        "menus",
        to("flame", "Its flame graph"),
        to("operations", "Its operations"),
        to("requests", "Its slowest requests"),
      ),
    ...(type.paths ? pathLists(scene, 6) : [ownerList(scene), functionList(scene, 6)]),
  ];
}

function overview(scene: Scene, view: string, matches?: Uint8Array): Child[] {
  const { weights, timeline } = scene;
  if (view === "overview" && !matches) {
    return besideOverview(scene);
  }
  const invitation = weights.sum > 0 && el("p", "hint", wordsOf(scene.type).invitation);
  if (scene.type.paths) {
    return [
      ...(matches ? [functionList(scene, 12, matches)] : pathLists(scene, 12)),
      ranking("Endpoints that were running at the snapshot", labelled(scene, "endpoint")),
      invitation,
    ];
  }
  const aboutOperations = ["wall", "wait", "operations"].includes(scene.type.id);
  return [
    aboutOperations && !matches && operationList(scene),
    functionList(scene, 12, matches),
    ranking("Exception classes", labelled(scene, "exception")),
    !timeline && categoryList(scene),
    endpointList(scene),
    !timeline && ownerList(scene),
    invitation,
  ];
}

/** `listed` has the rows of the Operations tab, if that is open. */
export function sidePanel(scene: Scene, view: string, matches?: Uint8Array, listed?: OperationCost[]): Child[] {
  const { store, fn } = scene;
  if (isOperationSelected(scene)) {
    return operationDetails(scene, closeButton(store));
  }
  if (listed && store.state.fn === "") {
    return [
      ...operationsSummary(scene, listed),
      endpointList(scene),
      listed.length > 0 && el("p", "hint", "Select an operation to see its whole text, and who asks for it."),
    ];
  }
  return fn > 0
    ? functionDetails(scene)
    : store.state.fn !== ""
      ? absentFunction(store, wordsOf(scene.type))
      : overview(scene, view, matches);
}
