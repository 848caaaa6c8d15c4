import type { Report } from "./model/report";
import type { Selection } from "./model/series";
import { isGauge, sampleType, sampleTypes } from "./model/types";
import { rangeWithin, type Store } from "./state";
import { button, type Child, el, refill } from "./ui/dom";
import { amount, counted, percent } from "./ui/format";
import { functionColour } from "./ui/theme";
import { emptyState, legend, originLegend, place } from "./ui/widgets";
import { about, startTime } from "./views/about";
import { clearFilters, LabelMenus, selectionSummary, typeChoices } from "./views/filters";
import { FlameChart } from "./views/flame-chart";
import { FlameGraph, type Lens } from "./views/flame-graph";
import { costTable } from "./views/functions";
import { MemoryView } from "./views/memory";
import { requestTable } from "./views/requests";
import type { Scene } from "./views/scene";
import { Shell } from "./views/shell";
import { sidePanel } from "./views/side";
import { TimeStrip } from "./views/strip";

const tabs = [
  { id: "flame", label: "Flame graph" },
  { id: "functions", label: "Functions" },
  { id: "requests", label: "Requests" },
  { id: "memory", label: "Memory" },
  { id: "about", label: "About" },
];

const fewSamples = 100;

function lensOf({ report, type, weights, matches }: Scene): Lens {
  const { functions } = report.data;
  return {
    weights,
    matches,
    legend: originLegend,
    colour: ({ fn }) => functionColour(functions[fn]),
    describe: ({ fn, value }) => [
      functions[fn].name,
      `${amount(value, type.unit)} · ${percent(value, weights.sum)}`,
      place(functions[fn]),
    ],
  };
}

function nothingToShow({ store, report, type, selection }: Scene): HTMLElement {
  if (report.total(type, selection) > 0) {
    return emptyState(
      "This selection is too small for this report",
      "Its stacks were lost in resampling. Make a report of it alone, with --since, --until or --label.",
      clearFilters(store),
    );
  }
  if (report.has(type)) {
    const advice = isGauge(type)
      ? "It holds no snapshot with stacks. Select a longer time."
      : "No sample has both this time and these labels.";
    return emptyState(`No ${type.meaning} in this selection`, advice, clearFilters(store));
  }
  const filters = report.data.facts.find(([name]) => name === "Filters");
  return emptyState(
    `No ${type.meaning} in this report`,
    filters ? `Nothing of this type passed ${filters[1]}.` : type.absent,
  );
}

function notices({ store, report: { data }, type }: Scene): Child[] {
  const samples = data.samples[type.id];
  const few = samples > 0 && samples < fewSamples && !isGauge(type) && type.id !== "exceptions";
  return [
    ...data.warnings.map((warning) => el("span", "warning", warning)),
    few && el("span", "warning", `Only ${counted(samples, "sample")}: shares are rough.`),
    data.coarsened.length > 0 && button("link", () => store.go({ view: "about" }), "Some detail was coarsened"),
    type.id === "wall" &&
      legend([
        ["cpu", "CPU"],
        ["wait", "Waiting"],
      ]),
  ];
}

export class ReportPage {
  private readonly types = el("div");
  private readonly summary = el("div", "summary");
  private readonly notices = el("div", "notices");
  private readonly menus: LabelMenus;
  private readonly strip: TimeStrip;
  private readonly graph: FlameGraph;
  private readonly chart: FlameChart;
  private readonly memory = new MemoryView();
  private readonly shell: Shell;
  private selected?: { labels: string; selection: Selection };

  constructor(
    private readonly store: Store,
    private readonly report: Report,
  ) {
    const { data } = report;
    this.menus = new LabelMenus(store, report);
    this.strip = new TimeStrip(store, report);
    this.graph = new FlameGraph(store, data.functions);
    this.chart = new FlameChart(store, report);
    const length = amount(data.bucketCount * data.bucketWidth, "time");
    this.shell = new Shell(store, {
      title: data.title,
      subtitle: [
        startTime(data),
        length,
        counted(data.processes, "process", "processes"),
        counted(data.requestCount, "request"),
      ].join(" · "),
      functions: data.functions,
      tabs,
      top: el(
        "div",
        "top",
        el("div", "controls", this.types, this.menus.element),
        this.strip.element,
        el("div", "controls", this.summary, this.notices),
      ),
      keys: [
        { keys: ["t", "T"], does: "Next or previous type", run: (i) => this.cycleType(i === 0 ? 1 : -1) },
        {
          keys: ["s"],
          does: "Go to the time strip; then arrows move the selection, and Shift resizes it",
          run: () => this.strip.element.focus(),
        },
      ],
      nextMatch: (step) => {
        (this.shell.view === "requests" ? this.chart : this.graph).nextMatch(step);
      },
    });
  }

  update(): void {
    const scene = this.scene();
    refill(this.types, typeChoices(scene));
    refill(this.summary, ...selectionSummary(scene));
    refill(this.notices, ...notices(scene));
    this.menus.update();
    this.strip.update(scene);
    const inner = this.narrowed(scene);
    this.shell.update(inner.weights, sidePanel(inner));
    this.showView(inner);
  }

  private cycleType(step: number): void {
    const at = sampleTypes.indexOf(this.scene().type);
    this.store.go({ type: sampleTypes[(at + step + sampleTypes.length) % sampleTypes.length].id });
  }

  /** The same selection stays the same object, which is how everything that was worked out for it is reused. */
  private selection(): Selection {
    const { state } = this.store;
    const labels = JSON.stringify(state.labels);
    const [from, to] = rangeWithin(state.time, this.report.data.bucketCount);
    const last = this.selected?.labels === labels ? this.selected.selection : undefined;
    const selection =
      last?.from === from && last.to === to
        ? last
        : { from, to, contexts: last?.contexts ?? this.report.contextsWith(state.labels) };
    this.selected = { labels, selection };
    return selection;
  }

  private scene(): Scene {
    const { store, report } = this;
    const type = sampleType(store.state.type || report.data.type);
    const selection = this.selection();
    return { store, report, type, selection, weights: report.weights(type, selection), matches: this.shell.matches };
  }

  /** While a request is open, the search and the side panel are about it alone. */
  private narrowed(scene: Scene): Scene {
    const number = this.shell.view === "requests" ? this.store.state.request : 0;
    const request = number > 0 ? this.report.data.requests.at(number - 1) : undefined;
    return request
      ? { ...scene, request, type: sampleType("wall"), weights: this.report.requestWeights(request) }
      : scene;
  }

  private showView(scene: Scene): void {
    const { shell } = this;
    const { data } = this.report;

    if (shell.view === "about") {
      shell.showContent(about(data));
    } else if (shell.view === "memory") {
      shell.show(this.memory.element);
      this.memory.update(scene);
    } else if (scene.request) {
      shell.show(this.chart.element);
      this.chart.update(scene, scene.request);
    } else if (shell.view === "requests") {
      shell.showContent(requestTable(scene));
    } else if (scene.weights.sum === 0) {
      shell.showContent(nothingToShow(scene));
    } else if (shell.view === "functions") {
      shell.showContent(costTable(scene));
    } else {
      shell.show(this.graph.element);
      this.graph.update(lensOf(scene));
    }
  }
}
