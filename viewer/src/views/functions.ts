import type { Weights } from "../model/calls";
import type { FunctionInfo } from "../model/payload";
import type { Store } from "../state";
import { el } from "../ui/dom";
import { amount, percent } from "../ui/format";
import { type Column, sortableTable } from "../ui/table";
import { bar, emptyState, functionName, place } from "../ui/widgets";
import type { Scene } from "./scene";

/** The functions that have weight and match the search, with their names and the given columns. */
export function functionTable(
  store: Store,
  functions: FunctionInfo[],
  weights: Weights,
  matches: Uint8Array | undefined,
  columns: Column<number>[],
  order: string,
): HTMLElement {
  const rows = weights.functions().filter((fn) => !matches || matches[fn] === 1);
  if (rows.length === 0) {
    return emptyState(
      "No function matches",
      "A search is plain text or a regular expression, and looks at the names in the selection.",
    );
  }
  const name: Column<number> = {
    id: "name",
    title: "Function",
    look: "wide",
    key: (fn) => functions[fn].name,
    cell: (fn) => functionName(functions[fn]),
  };
  const activate = (fn: number): void => store.go({ fn });
  return sortableTable(
    { name: "Functions", columns: [name, ...columns], order, rows, id: (fn) => fn, selected: store.state.fn, activate },
    store,
  );
}

export function costTable({ store, report, type, weights, matches }: Scene): HTMLElement {
  const { functions } = report.data;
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
  const columns = [cost("self", "Self", weights.functionSelf), cost("total", "Total", weights.functionTotal), file];
  return functionTable(store, functions, weights, matches, columns, "self");
}
