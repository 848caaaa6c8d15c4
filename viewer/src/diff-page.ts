import type { Weights } from "./model/calls";
import type { Change, Comparison } from "./model/comparison";
import { shortNames } from "./model/names";
import { type SampleType, sampleType } from "./model/types";
import type { Store } from "./state";
import { type Child, el, refill } from "./ui/dom";
import { amount, percent, signed } from "./ui/format";
import { type Column, TableView } from "./ui/table";
import { blend, token } from "./ui/theme";
import { choices, emptyState, figures, functionName } from "./ui/widgets";
import { FlameGraph, type Lens } from "./views/flame-graph";
import { functionTable, noFunctionMatches } from "./views/functions";
import { Shell } from "./views/shell";
import { absentFunction, functionHeading, neighboursButton, type Ranked, ranking } from "./views/side";

const tabs = [
  { id: "flame", label: "Flame graph" },
  { id: "functions", label: "Functions" },
];

const widths = [
  { id: "both", label: "Both", hint: "Widths are the mean of the sides, so new and vanished code both show" },
  { id: "before", label: "Before", hint: "Widths are the cost before" },
  { id: "after", label: "After", hint: "Widths are the cost after" },
] as const;

function growth({ before, after }: Change): number {
  return after - before;
}

function colourOf(change: Change): string {
  const size = Math.abs(growth(change)) / Math.max(change.before, change.after);
  return change.real ? blend(growth(change) > 0 ? "more" : "less", "same", 0.3 + 0.7 * Math.sqrt(size)) : token("same");
}

export class DiffPage {
  private readonly type: SampleType;
  private readonly widthChoices = el("div", "menus");
  private readonly graph: FlameGraph;
  private readonly functions: TableView<number>;
  private readonly shell: Shell;

  constructor(
    private readonly store: Store,
    private readonly comparison: Comparison,
  ) {
    const { data } = comparison;
    const total = comparison.change(({ sum }) => sum);
    this.type = sampleType(data.type);
    this.graph = new FlameGraph(store);
    this.functions = new TableView(store);
    const [before, after] = shortNames([data.before, data.after]).map((name) =>
      el("span", "side", el("bdi", {}, name)),
    );
    this.shell = new Shell(store, {
      title: `${data.before} → ${data.after}`,
      heading: [before, " → ", after],
      subtitle: `Change of ${this.type.meaning}${data.perRequest ? " per request" : ""}`,
      tabs,
      top: el(
        "div",
        "top",
        el("div", "controls", this.figures(total), this.widthChoices),
        ...data.coarsened.map((note) => el("p", "hint", note)),
      ),
      keys: [],
    });
  }

  update(): void {
    const { store, shell, comparison } = this;
    const width = widths.find(({ id }) => id === store.state.width)?.id ?? "both";
    const weights = comparison[width];
    refill(
      this.widthChoices,
      el("span", "hint", "Widths"),
      choices("segments", "Widths", [...widths], width, (id) => store.go({ width: id })),
    );
    const matches = shell.search.update(shell.view === "flame" ? weights : comparison.both);
    shell.showSide(this.side());
    if (weights.sum === 0) {
      shell.showContent(emptyState(`No ${this.type.meaning} to show`, this.type.absent));
    } else if (shell.view === "flame") {
      const lens = this.lens(weights, matches);
      shell.show(this.graph.element, () => this.graph.stops(lens));
      this.graph.update(lens);
    } else if (comparison.both.functions(matches).length === 0) {
      shell.showContent(noFunctionMatches());
    } else {
      shell.show(this.functions.element, () => this.functions.stops());
      this.functions.update(functionTable(store, comparison.both, matches, this.columns()));
    }
  }

  private amount(value: number): string {
    return amount(value, this.type.unit);
  }

  private verdict(change: Change): string {
    const { before, after, real } = change;
    if (before === after) {
      return "No change";
    }
    const relative =
      before === 0
        ? "new"
        : after === 0
          ? "gone"
          : (after > before ? "+" : "−") + percent(Math.abs(after - before), before);
    return `${signed(growth(change), this.type.unit)} (${relative})${real ? "" : ", within noise"}`;
  }

  private figures(change: Change): HTMLElement {
    return figures([
      ["Before", this.amount(change.before)],
      ["After", this.amount(change.after)],
      ["Change", this.verdict(change)],
    ]);
  }

  private changeOf(fn: number, part: "functionSelf" | "functionTotal"): Change {
    return this.comparison.change((weights) => weights[part][fn]);
  }

  private lens(weights: Weights, matches?: Uint8Array): Lens {
    const { comparison } = this;
    return {
      weights,
      matches,
      legend: [
        ["more", "More"],
        ["less", "Less"],
        ["same", "Within noise"],
      ],
      colour: (node) => colourOf(comparison.change((side) => node.measure(side))),
      describe: (node) => {
        const change = comparison.change((side) => node.measure(side));
        return [`${this.amount(change.before)} → ${this.amount(change.after)}`, this.verdict(change)];
      },
    };
  }

  private columns(): Column<number>[] {
    const side = (id: "before" | "after", title: string): Column<number> => {
      const key = (fn: number): number => this.comparison[id].functionTotal[fn];
      return { id, title, key, cell: (fn) => this.amount(key(fn)) };
    };
    const changed = (id: string, title: string, part: "functionSelf" | "functionTotal"): Column<number> => ({
      id,
      title,
      key: (fn) => growth(this.changeOf(fn, part)),
      cell: (fn) => {
        const change = this.changeOf(fn, part);
        return el("span", !change.real ? "hint" : growth(change) > 0 ? "worse" : "better", this.verdict(change));
      },
    });
    return [
      changed("self", "Change of self", "functionSelf"),
      changed("total", "Change of total", "functionTotal"),
      side("before", "Total before"),
      side("after", "Total after"),
    ];
  }

  private largestChanges(sign: 1 | -1): Ranked[] {
    const { store, comparison } = this;
    const { functions } = comparison.both.tree;
    const changes = comparison.both.functions().map((fn) => ({ fn, change: this.changeOf(fn, "functionSelf") }));
    return changes
      .filter(({ change }) => change.real && sign * growth(change) > 0)
      .sort((a, b) => sign * (growth(b.change) - growth(a.change)))
      .slice(0, 10)
      .map(({ fn, change }) => ({
        key: functions[fn].name,
        label: functionName(functions[fn]),
        figure: signed(growth(change), this.type.unit),
        share: Math.abs(growth(change)) / comparison.both.sum,
        choose: () => store.go({ fn: functions[fn].name }),
      }));
  }

  private side(): Child[] {
    const { store } = this;
    const { tree } = this.comparison.both;
    const fn = tree.find(store.state.fn);
    if (fn === 0 && store.state.fn !== "") {
      return absentFunction(store);
    }
    if (fn > 0) {
      return [
        ...functionHeading(store, tree.functions[fn]),
        el("h3", {}, "Self"),
        this.figures(this.changeOf(fn, "functionSelf")),
        el("h3", {}, "Total"),
        this.figures(this.changeOf(fn, "functionTotal")),
        neighboursButton(store),
      ];
    }
    const lists = [
      ranking("Cost more, by self", this.largestChanges(1)),
      ranking("Cost less, by self", this.largestChanges(-1)),
    ];
    return lists.some(Boolean)
      ? lists
      : [el("p", "hint", "No function's own cost changed by more than sampling noise.")];
  }
}
