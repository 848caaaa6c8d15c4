import type { Weights } from "../model/calls";
import { selectionKey, type Store } from "../state";
import { el } from "../ui/dom";
import { amount, percent } from "../ui/format";
import type { Stops } from "../ui/stops";
import type { Column, Table } from "../ui/table";
import { bar, emptyState, functionName, place } from "../ui/widgets";
import type { Scene } from "./scene";
import type { Words } from "./words";

/** The functions that have weight and match the search, with their names and the given columns. */
export function functionTable(
  store: Store,
  words: Words,
  weights: Weights,
  matches: Uint8Array | undefined,
  columns: Column<number>[],
): Table<number> {
  const { functions } = weights.tree;
  const { fn, search, type } = store.state;
  const name: Column<number> = {
    id: "name",
    title: words.column,
    look: "wide",
    key: (row) => functions[row].name,
    cell: (row) => functionName(functions[row]),
  };
  return {
    name: words.tab,
    columns: [name, ...columns],
    order: "self",
    rows: weights.functions(matches),
    scope: [search, type, selectionKey(store.state)],
    id: (row) => functions[row].name,
    selected: weights.tree.find(fn),
    activate: (row, gesture) => store.go({ fn: functions[row].name }, gesture),
  };
}

export function noFunctionMatches(words: Words): HTMLElement {
  return emptyState(
    `No ${words.one} matches`,
    "A search is plain text or a regular expression, as for --focus, and looks at the names in the selection.",
  );
}

/** Selects each matching function in turn, for views that have no place of their own for it. */
export function selectionStops(store: Store, weights: Weights, matches?: Uint8Array): Stops {
  const { tree } = weights;
  const found = weights.ranked(matches);
  return {
    count: found.length,
    current: found.indexOf(tree.find(store.state.fn)),
    visit: (index) => store.go({ fn: tree.functions[found[index]].name }, "match"),
  };
}

export function costColumns({ type, weights }: Scene): Column<number>[] {
  const { functions } = weights.tree;
  const cost = (id: string, title: string, values: Float64Array): Column<number> => ({
    id,
    title,
    key: (fn) => values[fn],
    cell: (fn) =>
      bar(
        values[fn] / weights.sum,
        el("span", {}, amount(values[fn], type.unit)),
        el("small", {}, percent(values[fn], weights.sum)),
      ),
  });
  const file: Column<number> = {
    id: "file",
    title: "File",
    look: "path",
    key: (fn) => functions[fn].file,
    cell: (fn) => el("bdi", { title: place(functions[fn]) }, place(functions[fn])),
  };
  const costs = [cost("self", "Self", weights.functionSelf), cost("total", "Total", weights.functionTotal)];
  return type.paths ? costs : [...costs, file];
}
