// What the side panel says of operations: lists that lead to them, and the selected one with the lines that ask.
import { callsBy, sumOfCalls } from "../data/calls";
import type { Calls, OperationCost, Site } from "../data/source";
import { partsOfLeaf } from "../model/names";
import type { State } from "../state";
import { button, type Child, el } from "../ui/dom";
import { amount, mean } from "../ui/format";
import { type Ranked, ranking } from "../ui/ranking";
import { figures, operationText, swatch } from "../ui/widgets";
import { siteKey, siteLabel } from "./groups";
import { callCount, isSelected, requestsInMean, selecting } from "./operations";
import type { Scene } from "./scene";

const mostListed = 5;
const mostSites = 50;

/** Of the open request if there is one, else of the selection. */
function costsOf({ timeline, operations }: Scene): OperationCost[] {
  return (timeline ?? operations).costs;
}

/** Sampling may have missed a function in the chosen type, but every call is in the type operations. */
function showing({ weights, timeline }: Scene, fn: string): Partial<State> {
  const found = weights.tree.find(fn);
  return timeline || (found > 0 && weights.functionTotal[found] > 0) ? { fn } : { fn, type: "operations" };
}

/** The first `limit` of the parts, with their calls and time. */
function callsRanking<Part extends Calls>(
  title: string,
  parts: Part[],
  limit: number,
  entry: (part: Part) => Pick<Ranked, "key" | "label" | "choose">,
): Child {
  const { time } = sumOfCalls(parts);
  return ranking(
    parts.length > limit && limit > mostListed ? `${title} (${limit} of ${amount(parts.length, "count")})` : title,
    parts.slice(0, limit).map((part) => ({
      ...entry(part),
      figure: `${callCount(part)} · ${amount(part.time, "time")}`,
      share: part.time / time,
    })),
  );
}

function askerList(scene: Scene, title: string, costs: OperationCost[], limit: number): Child {
  const sites = callsBy<Site & Calls>(
    costs.flatMap((cost) => cost.sites).filter((site) => site.function !== null),
    siteKey,
  );
  return callsRanking(title, sites, limit, (site) => ({
    key: siteKey(site),
    label: siteLabel(site),
    choose: () => scene.store.go(showing(scene, site.function ?? "")),
  }));
}

export function operationList(scene: Scene): Child {
  return callsRanking("Operations, by time", costsOf(scene), mostListed, (cost) => ({
    key: `${cost.leaf} ${cost.target}`,
    label: el("span", "name", swatch("operation"), operationText(cost.name)),
    choose: () => scene.store.go(selecting(cost)),
  }));
}

/** Beside the table, whose rows are `listed`. */
export function operationsSummary(scene: Scene, listed: OperationCost[]): Child[] {
  const byKind = callsBy(scene.operations.costs, ({ kind }) => kind);
  return [
    callsRanking("Kinds", byKind, byKind.length, ({ kind }) => ({
      key: kind,
      label: kind,
      choose: () => scene.store.go({ kind }),
    })),
    askerList(scene, "Lines that ask", listed, 10),
  ];
}

function costFigures(scene: Scene, chosen: OperationCost[]): HTMLElement {
  const { count, time, errors } = sumOfCalls(chosen);
  const requests = requestsInMean(scene);
  const entries: ([string, string] | false)[] = [
    [scene.timeline ? "Calls in this request" : "Calls", amount(Math.round(count), "count")],
    ["Time", amount(time, "time")],
    count >= 1 && ["Each call", amount(time / count, "time")],
    ["Failed", amount(Math.round(errors), "count")],
    requests > 0 && ["Per request", `${mean(count / requests)} · ${amount(time / requests, "time")}`],
    chosen.length === 1 && chosen[0].most > 0 && ["Most in any request", amount(chosen[0].most, "count")],
  ];
  return figures(entries.filter((entry) => entry !== false));
}

/** The selected leaf is known as an operation, though perhaps not in this selection. */
export function isOperationSelected(scene: Scene): boolean {
  const { store, weights, fn } = scene;
  return weights.tree.isOperation(fn) || costsOf(scene).some(({ leaf }) => leaf === store.state.fn);
}

export function operationDetails(scene: Scene, close: HTMLElement): Child[] {
  const { store, operations, timeline, fn } = scene;
  const { view, graph, fn: leaf } = store.state;
  const [kind, text] = partsOfLeaf(leaf);
  const namesakes = costsOf(scene).filter((cost) => cost.leaf === leaf);
  const chosen = namesakes.filter((cost) => isSelected(store.state, cost));
  const target = chosen.length === 1 ? chosen[0].target : "";
  const showCallers = (): void =>
    store.go({
      ...showing({ ...scene, timeline: undefined }, leaf),
      target: store.state.target,
      view: "flame",
      graph: "around",
      climb: [],
    });
  const heading = [
    el("header", {}, el("h2", {}, swatch("operation"), kind, target !== "" && el("small", {}, ` ${target}`)), close),
    el("p", "full-text", text),
  ];
  if (chosen.length === 0) {
    const where = timeline ? "request" : "selection";
    return [...heading, el("p", "hint", `No call of it is listed for this ${where}.`)];
  }
  return [
    ...heading,
    costFigures(scene, chosen),
    !timeline && operations.estimated && el("p", "hint", "These are estimates for that selection of time."),
    fn === 0 && el("p", "hint", "These are the lightest operations of this kind, merged to keep the report small."),
    fn > 0 && (view !== "flame" || graph !== "around") && button("plain", showCallers, "Show its callers"),
    askerList(scene, "Asked for at", chosen, mostSites),
    namesakes.length > 1 &&
      callsRanking("Targets", namesakes, mostSites, (cost) => ({
        key: cost.target,
        label: el("span", { class: "text", title: cost.target }, cost.target || "(none)"),
        choose: () => store.go(selecting(cost)),
      })),
  ];
}
