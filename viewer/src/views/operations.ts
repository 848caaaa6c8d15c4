// The Operations tab: exact counts and times of statements, hosts, commands and locks.
import type { Calls, Operation, OperationCost } from "../data/source";
import { kinds } from "../model/kinds";
import { selectionKey, type State } from "../state";
import { button, type Child, el } from "../ui/dom";
import { amount, counted, mean } from "../ui/format";
import type { Column, Table } from "../ui/table";
import { bar, choices, emptyState, operationText } from "../ui/widgets";
import { whyAbsent } from "./empty";
import { clearFilters } from "./filters";
import { siteLabel } from "./groups";
import { isPartOfReport, type Scene, typeOf } from "./scene";

/** Stands for the lack of a target, since no target in a link means all. */
const noTarget = "none";

export function selecting({ leaf, target }: Pick<Operation, "leaf" | "target">): Partial<State> {
  return { fn: leaf, target: target || noTarget };
}

export function isSelected({ fn, target: wanted }: State, { leaf, target }: Operation): boolean {
  return leaf === fn && (wanted === "" || wanted === (target || noTarget));
}

export function callCount({ count }: Calls): string {
  return counted(Math.round(count), "call");
}

/** How many requests a mean is over, or 0 if it would say nothing new. */
export function requestsInMean({ operations, timeline }: Scene): number {
  return !timeline && operations.requestCount > 1 ? operations.requestCount : 0;
}

/** The selection's operations of the chosen kind. */
export function ofChosenKind({ store, operations }: Scene): OperationCost[] {
  const { kind } = store.state;
  return kinds.has(kind) ? operations.costs.filter((cost) => cost.kind === kind) : operations.costs;
}

/** Why the selection has no operation at all. */
export function noOperations({ store, overview }: Scene): HTMLElement {
  const type = typeOf(overview, "operations");
  const partly = overview.hasAllOperations ? "" : " Some processes did not record operations.";
  if (!type.recorded) {
    return emptyState("Not recorded", whyAbsent(overview, type));
  }
  return type.present
    ? emptyState("No operations in this selection", `No recorded call is in it.${partly}`, clearFilters(store))
    : emptyState("No operations in this report", whyAbsent(overview, type) + partly);
}

export function noOperationMatches({ store }: Scene): HTMLElement {
  const { kind, search } = store.state;
  const which = kinds.has(kind) ? `${kind} operation` : "operation";
  return emptyState(
    search === "" ? `No ${which} is in this selection` : `No ${which} matches`,
    search === "" ? "Other kinds are." : "A search looks at texts, targets and the functions that ask.",
    button("plain", () => store.go({ kind: "", search: "" }), "Show all operations"),
  );
}

function kindChoices({ store, operations }: Scene): HTMLElement {
  const present = new Set(operations.costs.map(({ kind }) => kind));
  const options = [...kinds].filter(([id]) => present.has(id)).map(([id, hint]) => ({ id, label: id, hint }));
  const chosen = present.has(store.state.kind) ? store.state.kind : "";
  return choices("segments", "Kind", [{ id: "", label: "All" }, ...options], chosen, (kind) => store.go({ kind }));
}

function caption(scene: Scene): string {
  const { overview, operations } = scene;
  const requests = requestsInMean(scene);
  return [
    operations.estimated
      ? "These are estimates, since this report is too coarse for that selection of time."
      : "Calls are counted, not sampled.",
    requests > 0 && `Figures per request are means of ${counted(Math.round(requests), "request")}.`,
    !overview.hasAllOperations && "Some processes did not record operations, and their requests are left out.",
    isPartOfReport(scene) && "The most in one request is of the whole report; all else follows the filters.",
  ]
    .filter((sentence) => sentence !== false)
    .join(" ");
}

function twoLines(first: Child, second: Child): HTMLElement {
  return el("div", "lines", first, second && el("small", {}, second));
}

function textCell({ text, sites }: OperationCost): HTMLElement {
  // A line without calls only fetches a result.
  const [first = sites[0], ...others] = sites.filter(({ count }) => count > 0);
  const more = others.length > 0 ? `and ${counted(others.length, "more line")}` : "";
  return twoLines(operationText(text), first.function !== null && siteLabel(first, more));
}

function columns(scene: Scene, rows: OperationCost[]): Column<OperationCost>[] {
  const requests = requestsInMean(scene);
  const dearest = rows.reduce((most, { time }) => Math.max(most, time), 0);
  const whole = (count: number): string => amount(Math.round(count), "count");
  const target: Column<OperationCost> = {
    id: "target",
    title: "Target",
    look: "host",
    key: (row) => row.target,
    cell: (row) => el("span", { title: row.target }, row.target),
  };
  return [
    { id: "kind", title: "Kind", look: "word", key: (row) => row.kind, cell: (row) => el("span", "tag", row.kind) },
    { id: "text", title: "Operation", look: "widest", key: (row) => row.text, cell: textCell },
    {
      id: "calls",
      title: "Calls",
      key: (row) => row.count,
      cell: ({ count }) => twoLines(el("span", {}, whole(count)), requests > 0 && `${mean(count / requests)} /req`),
    },
    {
      id: "time",
      title: "Time",
      key: (row) => row.time,
      cell: ({ time }) =>
        twoLines(bar(time / dearest, amount(time, "time")), requests > 0 && `${amount(time / requests, "time")} /req`),
    },
    {
      id: "most",
      title: "Most",
      hint: "The most calls in one request",
      key: (row) => row.most,
      cell: ({ most }) => (most > 0 ? whole(most) : "–"),
    },
    {
      id: "errors",
      title: "Failed",
      key: (row) => row.errors,
      cell: ({ errors }) => el("span", errors > 0 ? "worse" : "hint", whole(errors)),
    },
    ...(scene.operations.costs.some((cost) => cost.target !== "") ? [target] : []),
  ];
}

export function operationTable(scene: Scene, rows: OperationCost[]): Table<OperationCost> {
  const { store } = scene;
  return {
    name: "Operations",
    controls: el("div", "controls", kindChoices(scene), el("p", "hint", caption(scene))),
    columns: columns(scene, rows),
    order: "time",
    rows,
    rowsPerPage: 60,
    scope: [store.state.search, store.state.kind, selectionKey(store.state)],
    id: ({ leaf, target }) => `${leaf} ${target}`,
    selected: rows.find((row) => isSelected(store.state, row)),
    activate: (row, gesture) => store.go(selecting(row), gesture),
  };
}
