import { sumOfCalls } from "../data/calls";
import type { OperationCost } from "../data/source";
import type { Weights } from "../model/calls";
import { type Matches, search, searchOperations } from "../model/search";
import { selectionKey, type Store } from "../state";
import { el } from "../ui/dom";
import { counted, percent } from "../ui/format";
import type { Stops } from "../ui/stops";
import type { Words } from "./words";

/** The search: its box, what it finds, and the reader's place among the matches. */
export class SearchBox {
  readonly input = el("input", { type: "search", spellcheck: false });
  readonly output = el("output", { "aria-label": "Matched share" });
  private last?: { functions: unknown; text: string; matches?: Matches };
  private found = "";
  private walk?: { scope: string; at: number; position: string };

  /** `stops` gives the matches in the view that is shown. */
  constructor(
    private readonly store: Store,
    private readonly stops: () => Stops | undefined,
  ) {
    this.name("functions");
    this.input.addEventListener("input", () => store.go({ search: this.input.value }, "search"));
    this.input.addEventListener("blur", () => store.endGesture());
    this.input.addEventListener("keydown", (event) => {
      if (event.key === "Enter") {
        this.step(event.shiftKey ? -1 : 1);
      } else if (event.key === "Escape") {
        event.preventDefault();
        store.go({ search: "" });
        this.input.blur();
      }
    });
    store.watch(() => {
      if (this.input.value !== store.state.search) {
        this.input.value = store.state.search;
      }
    });
  }

  /** Searches the functions of `weights`. Returns those that match, if there is a search. */
  update(weights: Weights, words: Words): Uint8Array | undefined {
    const { search: text, view, graph, sort, type, width, request } = this.store.state;
    const { functions } = weights.tree;
    if (this.last?.text !== text || this.last.functions !== functions) {
      this.last = { functions, text, matches: search(functions, text) };
    }
    const scope = JSON.stringify([text, view, graph, sort, type, width, request, selectionKey(this.store.state)]);
    if (this.walk?.scope !== scope) {
      this.walk = { scope, at: -1, position: "" };
    }
    const { matches } = this.last;
    const found = matches ? weights.present(matches.marked) : [];
    const operations = found.filter((fn) => weights.tree.isOperation(fn)).length;
    const what = [
      ...(found.length > operations ? [counted(found.length - operations, words.one)] : []),
      ...(operations > 0 ? [counted(operations, "operation")] : []),
    ].join(" and ");
    this.name(words.many);
    this.report(matches, matches && what && `${percent(weights.matched(matches.marked), weights.sum)} in ${what}`);
    return matches?.marked;
  }

  /** After `update`, makes it a search of these operations. Returns those that match, or all without a search. */
  filter(costs: OperationCost[]): OperationCost[] {
    const matches = searchOperations(costs, this.store.state.search);
    const found = matches ? costs.filter((_, i) => matches.marked[i] === 1) : costs;
    const share = percent(sumOfCalls(found).time, sumOfCalls(costs).time);
    this.name("operations");
    this.report(matches, found.length > 0 ? `${share} in ${counted(found.length, "operation")}` : "");
    return found;
  }

  step(by: 1 | -1): void {
    const { walk } = this;
    const stops = this.last?.matches && this.stops();
    if (!walk || !stops || stops.count === 0) {
      return;
    }
    const from = stops.current ?? walk.at;
    walk.at = (Math.max(from + by, -1) + stops.count) % stops.count;
    walk.position = `${stops.noun ? `${stops.noun} ` : ""}${walk.at + 1} of ${stops.count} · `;
    this.output.value = walk.position + this.found;
    stops.visit(walk.at);
  }

  private name(what: string): void {
    this.input.placeholder = `Search ${what}  /`;
    this.input.setAttribute("aria-label", `Search ${what}`);
  }

  private report(matches: Matches | undefined, found = ""): void {
    this.found = matches ? found || "No match" : "";
    this.output.title = matches?.anyCase ? "Nothing matches as typed, so case is ignored" : "";
    this.output.value = (this.walk?.position ?? "") + this.found;
  }
}
