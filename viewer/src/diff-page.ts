import type { Change, DiffOverview, SampleType } from "./data/source";
import type { Weights } from "./model/calls";
import type { Comparison } from "./model/comparison";
import type { FlameNode } from "./model/flame";
import { shortNames } from "./model/names";
import type { Store } from "./state";
import { type Child, el, refill } from "./ui/dom";
import { amount, percent, signed } from "./ui/format";
import { type Ranked, ranking } from "./ui/ranking";
import { type Column, TableView } from "./ui/table";
import { blend, token } from "./ui/theme";
import { choices, emptyState, figures, functionName } from "./ui/widgets";
import { isWarning } from "./views/about";
import { FlameGraph, type Lens } from "./views/flame-graph";
import { functionTable, noFunctionMatches } from "./views/functions";
import type { Key } from "./views/keys";
import { operationChanges, verdictLooks } from "./views/operation-changes";
import type { Shell } from "./views/shell";
import { absentFunction, functionHeading, neighboursButton } from "./views/side";
import { type Words, wordsOf } from "./views/words";

const widths = [
  { id: "both", label: "Both", hint: "Widths are the mean of the sides, so new and vanished code both show" },
  { id: "before", label: "Before", hint: "Widths are the cost before" },
  { id: "after", label: "After", hint: "Widths are the cost after" },
] as const;

function growth({ before, after }: Change): number {
  return after - before;
}

type Part = "self" | "total";

function colourOf(change: Change): string {
  const size = Math.abs(growth(change)) / Math.max(change.before, change.after, Number.MIN_VALUE);
  return change.verdict === "noise" ? token("same") : blend(change.verdict, "same", 0.3 + 0.7 * Math.sqrt(size));
}

/** The terminal's opening lines, the filters, and what was coarsened. */
function caveats({ lines, filters, coarsened }: DiffOverview): Child[] {
  return [
    ...lines.map((line) =>
      isWarning(line) ? el("p", "warning", line[1]) : el("p", "hint", el("b", {}, line[0]), ` ${line[1]}`),
    ),
    filters !== "" && el("p", "hint", el("b", {}, "Filters"), ` ${filters}`),
    ...coarsened.map((note) => el("p", "hint", note)),
  ];
}

export class DiffPage {
  private readonly widthChoices = el("div", "menus");
  private readonly totals = el("div", "controls");
  private readonly caveats = el("div", "caveats");
  private readonly top: HTMLElement;
  private readonly graph: FlameGraph;
  private readonly functions: TableView<number>;

  /** A live page has `controls` that ask for another comparison. */
  constructor(
    private readonly store: Store,
    private readonly shell: Shell,
    private comparison: Comparison,
    private readonly controls?: { element: HTMLElement; keys: Key[] },
  ) {
    this.graph = new FlameGraph(store);
    this.functions = new TableView(store);
    this.top = el("div", "top", controls?.element, this.totals, this.caveats);
    this.totals.append(el("div"), this.widthChoices);
    this.adopt(comparison);
  }

  /** Takes other data. The reader's place stays, and `update` draws it. */
  adopt(comparison: Comparison): void {
    this.comparison = comparison;
    const data = comparison.sides.overview;
    const [before, after] = (this.controls ? [data.before, data.after] : shortNames([data.before, data.after])).map(
      (name) => el("span", "side", el("bdi", {}, name)),
    );
    this.totals.firstChild?.replaceWith(this.figures(data.whole, 0));
    refill(this.caveats, ...caveats(data));
    this.shell.present({
      title: `${data.before} → ${data.after}`,
      heading: [before, " → ", after],
      subtitle: `Change of ${this.type.meaning}${data.perRequest ? " per request" : ""}`,
      tabs: () => [
        { id: "flame", label: "Flame graph" },
        { id: "functions", label: this.words.tab },
      ],
      top: this.top,
      keys: this.controls?.keys ?? [],
    });
  }

  private get type(): SampleType {
    return this.comparison.sides.overview.type;
  }

  private get words(): Words {
    return wordsOf(this.type);
  }

  update(): void {
    const { store, shell, comparison, words } = this;
    const width = widths.find(({ id }) => id === store.state.width)?.id ?? "both";
    const weights = comparison[width];
    refill(
      this.widthChoices,
      el("span", "hint", "Widths"),
      choices("segments", "Widths", [...widths], width, (id) => store.go({ width: id })),
    );
    const matches = shell.search.update(shell.view === "flame" ? weights : comparison.both, words);
    shell.showSide(this.side());
    if (weights.sum === 0) {
      shell.showContent(emptyState(`No ${this.type.meaning} to show`, "No sample found any."));
    } else if (shell.view === "flame") {
      const lens = this.lens(weights, matches);
      shell.show(this.graph.element, () => this.graph.stops(lens));
      this.graph.update(lens);
    } else if (comparison.both.functions(matches).length === 0) {
      shell.showContent(noFunctionMatches(words));
    } else {
      shell.show(this.functions.element, () => this.functions.stops());
      this.functions.update(functionTable(store, words, comparison.both, matches, this.columns()));
    }
  }

  private amount(value: number): string {
    return amount(value, this.type.unit);
  }

  /** A part of a function can come from nothing, though the function is not new. */
  private verdict(change: Change, fn: number): string {
    const { before, after, verdict } = change;
    const whole = this.comparison.sides.total[fn];
    if (Math.abs(after - before) <= 1e-9 * before) {
      return verdict === "noise" ? "No change" : `No change, which is ${verdict} for the machine's speed`;
    }
    let relative = (after > before ? "+" : "−") + percent(Math.abs(after - before), before);
    if (before === 0) {
      relative = whole.before === 0 ? "new" : "from 0";
    } else if (after === 0) {
      relative = whole.after === 0 ? "gone" : "to 0";
    }
    return `${signed(growth(change), this.type.unit)} (${relative})${verdict === "noise" ? ", within noise" : ""}`;
  }

  private figures(change: Change, fn: number): HTMLElement {
    return figures([
      ["Before", this.amount(change.before)],
      ["After", this.amount(change.after)],
      ["Change", this.verdict(change, fn)],
    ]);
  }

  /** The command judges frames of the top-down graph. In other graphs, a frame has its function's verdict. */
  private judged(node: FlameNode): { change: Change; part?: Part } {
    const { graph } = this.store.state;
    if (graph !== "up" && graph !== "around") {
      return { change: this.comparison.changeOf(node) };
    }
    const part = graph === "up" && node.parent && !node.parent.parent ? "self" : "total";
    return { change: this.comparison.sides[part][node.fn], part };
  }

  private lens(weights: Weights, matches?: Uint8Array): Lens {
    const { before, after } = this.comparison;
    return {
      weights,
      words: this.words,
      matches,
      legend: [
        ["more", "More"],
        ["less", "Less"],
        ["same", "Within noise"],
      ],
      colour: (node) => colourOf(this.judged(node).change),
      describe: (node) => {
        const { change, part } = this.judged(node);
        return [
          `${this.amount(node.measure(before))} → ${this.amount(node.measure(after))}`,
          (part && node.fn > 0 ? `The ${this.words.one}'s ${part}: ` : "") + this.verdict(change, node.fn),
        ];
      },
    };
  }

  private columns(): Column<number>[] {
    const { sides } = this.comparison;
    const side = (id: "before" | "after", title: string): Column<number> => {
      const key = (fn: number): number => sides.total[fn][id];
      return { id, title, key, cell: (fn) => this.amount(key(fn)) };
    };
    const changed = (id: Part): Column<number> => ({
      id,
      title: `Change of ${id}`,
      key: (fn) => growth(sides[id][fn]),
      cell: (fn) => el("span", verdictLooks[sides[id][fn].verdict], this.verdict(sides[id][fn], fn)),
    });
    return [changed("self"), changed("total"), side("before", "Total before"), side("after", "Total after")];
  }

  private changeList(part: Part, listed: number[]): Child {
    const { store, comparison } = this;
    const { functions } = comparison.both.tree;
    const entries = listed.map((fn): Ranked => {
      const change = comparison.sides[part][fn];
      return {
        key: functions[fn].name,
        label: functionName(functions[fn]),
        figure: el(
          "span",
          verdictLooks[change.verdict],
          change.verdict === "noise" && "~ ",
          signed(growth(change), this.type.unit),
        ),
        share: Math.abs(growth(change)) / comparison.both.sum,
        choose: () => store.go({ fn: functions[fn].name }),
      };
    });
    return ranking(`Changes in ${part}`, entries);
  }

  private side(): Child[] {
    const { store } = this;
    const { tree } = this.comparison.both;
    const { self, total, overview } = this.comparison.sides;
    const fn = tree.find(store.state.fn);
    if (fn === 0 && store.state.fn !== "") {
      return absentFunction(store, this.words);
    }
    if (fn > 0) {
      return [
        ...functionHeading(store, tree.functions[fn]),
        el("h3", {}, "Self"),
        this.figures(self[fn], fn),
        el("h3", {}, "Total"),
        this.figures(total[fn], fn),
        neighboursButton(store, this.words),
      ];
    }
    const functions =
      overview.bySelf.length + overview.byTotal.length > 0
        ? [
            this.changeList("self", overview.bySelf),
            this.changeList("total", overview.byTotal),
            el("p", "hint", "~ marks what noise could explain."),
          ]
        : [el("p", "hint", this.words.unchanged)];
    return [operationChanges(overview), ...functions];
  }
}
