import type { Label, OperationCost, Overview, ReportSource, RequestInfo } from "./data/source";
import type { Store } from "./state";
import { button, type Child, el, refill } from "./ui/dom";
import { amount, counted } from "./ui/format";
import type { Stops } from "./ui/stops";
import { TableView } from "./ui/table";
import { type Choice, emptyState } from "./ui/widgets";
import { about, startTime } from "./views/about";
import { nothingToShow } from "./views/empty";
import { LabelMenus, selectionSummary, typeChoices } from "./views/filters";
import { FlameChart } from "./views/flame-chart";
import { FlameGraph } from "./views/flame-graph";
import { costColumns, functionTable, noFunctionMatches, selectionStops } from "./views/functions";
import { colouringOf, lensOf } from "./views/lens";
import { MemoryView } from "./views/memory";
import { caveats, notices } from "./views/notices";
import { noOperationMatches, noOperations, ofChosenKind, operationTable } from "./views/operations";
import { OverviewView } from "./views/overview";
import { absentRequest, noRequests, requestTable } from "./views/requests";
import { type Scene, sceneLoader, type Setting, settingOf, typeOf } from "./views/scene";
import type { Shell } from "./views/shell";
import { sidePanel } from "./views/side";
import { type StripWindow, TimeStrip } from "./views/strip";
import { type Words, wordsOf } from "./views/words";

function tabsOf(words: Words): Choice[] {
  return [
    { id: "overview", label: "Overview" },
    { id: "flame", label: "Flame graph" },
    { id: "functions", label: words.tab },
    { id: "operations", label: "Operations" },
    { id: "requests", label: "Requests" },
    { id: "memory", label: "Memory" },
    { id: "about", label: "About" },
  ];
}

/** A process can be there at a time, and have nothing that passes the filters. */
function isEmpty({ types, endpoints }: Overview): boolean {
  return endpoints.length === 0 && !types.some(({ present }) => present);
}

function subtitleOf(overview: Overview): string {
  const { bucketCount, bucketWidth, processes, requestCount, scriptCount } = overview;
  const days = (bucketCount * bucketWidth) / 86_400e9;
  return [
    startTime(overview),
    days >= 2 ? `${days.toFixed(1)} days` : amount(bucketCount * bucketWidth, "time"),
    counted(processes, "process", "processes"),
    ...(requestCount > 0 || scriptCount === 0 ? [counted(requestCount, "request")] : []),
    ...(scriptCount > 0 ? [counted(scriptCount, "command-line run")] : []),
  ].join(" · ");
}

export interface Report {
  source: ReportSource;
  overview: Overview;
}

/** What a live page adds to a report. */
export interface LiveParts {
  menus: LabelMenus;
  /** Those of the server, which the report has only some of. */
  labels: () => Label[];
  window: StripWindow;
  /** The first section of the Overview, and the notice that leads there. */
  deploy: { element: HTMLElement; notice: () => Child };
  /** One more tab, unless the data is a recording. */
  running: () => { tab: () => Choice; element: HTMLElement; update: () => void; side: () => Child[] } | undefined;
  /** Stands for every view of a report with nothing in it. */
  nothing: () => HTMLElement;
}

export class ReportPage {
  private readonly types = el("div");
  private readonly menuPlace = el("div", "menus");
  private readonly summary = el("div", "summary");
  private readonly notices = el("div", "notices");
  private readonly caveats = el("div", "caveats");
  private readonly top: HTMLElement;
  private readonly menus: LabelMenus;
  readonly strip: TimeStrip;
  private readonly opening: OverviewView;
  private readonly graph: FlameGraph;
  private readonly chart: FlameChart;
  private readonly functions: TableView<number>;
  private readonly operations: TableView<OperationCost>;
  private readonly requests: TableView<RequestInfo>;
  private readonly memory: MemoryView;
  private overview: Overview;
  private load: (setting: Setting, view: string) => Promise<Scene>;
  /** Counts the updates. Only the answers to the last may be drawn. */
  private turn = 0;

  constructor(
    private readonly store: Store,
    private readonly shell: Shell,
    { source, overview }: Report,
    private readonly live?: LiveParts,
  ) {
    this.overview = overview;
    this.load = sceneLoader(source);
    this.menus = live?.menus ?? new LabelMenus(store);
    this.strip = new TimeStrip(store, live?.window);
    this.opening = new OverviewView(store, live?.deploy.element);
    this.graph = new FlameGraph(store);
    this.chart = new FlameChart(store);
    this.functions = new TableView(store);
    this.operations = new TableView(store);
    this.operations.element.classList.add("operations");
    this.requests = new TableView(store);
    this.memory = new MemoryView(store);
    this.top = el(
      "div",
      "top",
      el("div", "controls", this.types, this.menuPlace),
      this.strip.element,
      el("div", "controls", this.summary, this.notices),
      this.caveats,
    );
    this.present();
  }

  /** Takes other data. The reader's place stays, and `update` draws it. */
  adopt({ source, overview }: Report): void {
    this.overview = overview;
    this.load = sceneLoader(source);
    this.present();
  }

  private present(): void {
    const { store, overview, live } = this;
    this.menus.placeIn(this.menuPlace);
    this.shell.present({
      title: overview.title,
      subtitle: live && isEmpty(overview) ? "" : subtitleOf(overview),
      tabs: () => [...tabsOf(wordsOf(settingOf(store, overview).type)), live?.running()?.tab() ?? []].flat(),
      top: this.top,
      keys: [
        { keys: ["t", "T"], does: "Next or previous type", run: (i) => this.cycleType(i === 0 ? 1 : -1) },
        { keys: ["e"], does: "Choose an endpoint", run: () => this.menus.endpoints.open() },
        {
          keys: ["s"],
          does: `Go to the time strip; then arrows move the selection, and Shift resizes it${live ? ". Enter narrows the range to it" : ""}`,
          run: () => this.strip.focus(),
        },
        { keys: ["o"], does: "Colour the flame graph by owner or by origin", run: () => this.switchColouring() },
        { keys: ["w"], does: "Go to the open request's waterfall", run: () => this.chart.focusWaterfall() },
      ],
    });
  }

  /** The controls follow the state at once, and the views when all their answers have come. */
  update(): void {
    const turn = ++this.turn;
    const setting = settingOf(this.store, this.overview);
    refill(this.types, typeChoices(setting));
    this.menus.update(this.live?.labels() ?? this.overview.labels);
    this.shell.waiting = true;
    const ifNewest =
      <Value>(use: (value: Value) => void) =>
      (value: Value): void => {
        if (turn === this.turn) {
          this.shell.waiting = false;
          use(value);
        }
      };
    this.load(setting, this.shell.view)
      .then(
        ifNewest((scene) => this.draw(scene)),
        ifNewest((error) => this.showFailure(error)),
      )
      .catch(reportError);
  }

  /** Drops the answers that are on their way, since another page takes the shell. */
  leave(): void {
    this.turn++;
    this.shell.waiting = false;
  }

  private cycleType(step: number): void {
    const { types } = this.overview;
    const at = types.indexOf(settingOf(this.store, this.overview).type);
    this.store.go({ type: types[(at + step + types.length) % types.length].id });
  }

  private switchColouring(): void {
    const { store, overview } = this;
    if (settingOf(store, overview).type.paths) {
      return;
    }
    const byOwner = this.shell.view === "flame" && colouringOf({ store, overview }) === "owner";
    store.go({ view: "flame", colour: byOwner ? "origin" : "owner", owner: "" });
  }

  private showFailure(error: unknown): void {
    refill(this.summary);
    this.shell.showSide([]);
    this.shell.showContent(
      emptyState(
        "This view could not be loaded",
        error instanceof Error ? error.message : String(error),
        button("plain", () => this.update(), "Try again"),
      ),
    );
  }

  private draw(scene: Scene): void {
    const { shell, live } = this;
    refill(this.summary, ...selectionSummary(scene));
    refill(this.notices, live?.deploy.notice(), ...notices(scene));
    refill(this.caveats, ...caveats(scene));
    this.strip.update(scene);
    const running = live?.running();
    if (shell.view === running?.tab().id) {
      shell.showSide(running.side());
      shell.show(running.element);
      running.update();
      return;
    }
    if (live && isEmpty(scene.overview)) {
      shell.showSide([]);
      shell.showContent(live.nothing());
      return;
    }
    // While a request is open, the search and the side panel are about its wall time.
    const type = scene.timeline ? typeOf(this.overview, "wall") : scene.type;
    const matches = this.shell.search.update(scene.weights, wordsOf(type));
    const listed = this.shell.view === "operations" ? this.shell.search.filter(ofChosenKind(scene)) : undefined;
    this.shell.showSide(sidePanel({ ...scene, type }, shell.view, matches, listed));
    if (listed) {
      this.showOperations(scene, listed);
    } else {
      this.showView(scene, matches);
    }
  }

  private showOperations(scene: Scene, listed: OperationCost[]): void {
    if (listed.length === 0) {
      this.shell.showContent(scene.operations.costs.length === 0 ? noOperations(scene) : noOperationMatches(scene));
    } else {
      this.shell.show(this.operations.element, () => this.operations.stops());
      this.operations.update(operationTable(scene, listed));
    }
  }

  private showView(scene: Scene, matches?: Uint8Array): void {
    const { shell, store } = this;
    const { weights, memory, timeline, requests } = scene;
    const selectMatches = (): Stops => selectionStops(store, weights, matches);

    if (shell.view === "overview") {
      shell.show(this.opening.element, selectMatches);
      this.opening.update(scene.overview);
    } else if (shell.view === "about") {
      shell.showContent(about(this.overview, scene.type));
    } else if (memory) {
      shell.show(this.memory.element, selectMatches);
      this.memory.update(scene, memory);
    } else if (timeline) {
      shell.show(this.chart.element, () => this.chart.stops(timeline, matches));
      this.chart.update(scene.overview, timeline, matches);
    } else if (requests && requests.length > 0) {
      shell.show(this.requests.element, selectMatches);
      this.requests.update(requestTable(scene, requests));
    } else if (shell.view === "requests") {
      shell.showContent(requests ? noRequests(scene) : absentRequest(store));
    } else if (weights.sum === 0) {
      shell.showContent(nothingToShow(scene));
    } else if (shell.view === "flame") {
      const lens = lensOf(scene, matches);
      shell.show(this.graph.element, () => this.graph.stops(lens));
      this.graph.update(lens);
    } else if (weights.functions(matches).length === 0) {
      shell.showContent(noFunctionMatches(wordsOf(scene.type)));
    } else {
      shell.show(this.functions.element, () => this.functions.stops());
      this.functions.update(functionTable(store, wordsOf(scene.type), weights, matches, costColumns(scene)));
    }
  }
}
