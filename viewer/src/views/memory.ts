import type { Heap, HeapLine, Live, Memory, Overview } from "../data/source";
import { weigh } from "../model/calls";
import { byLine } from "../model/groups";
import type { Store } from "../state";
import { type Child, el, refill } from "../ui/dom";
import { amount, counted, percent, processName } from "../ui/format";
import { Picker } from "../ui/picker";
import { type Ranked, ranking } from "../ui/ranking";
import { bucketTime } from "../ui/ticks";
import { emptyState } from "../ui/widgets";
import { deathList } from "./deaths";
import { whyAbsent } from "./empty";
import { clearFilters } from "./filters";
import { siteKey, siteLabel, siteOfPart } from "./groups";
import { growthSections } from "./growth";
import { HeapChart, largestHeap, limitsOf } from "./heap-chart";
import { keepersOf, keepersSection, keepersTitle } from "./keepers";
import { type Setting, typeOf } from "./scene";

const allHeaps = "All processes";

function heapTitle(heap: Heap): string {
  return `Process ${processName(heap)}${heap.growth ? " (growing)" : ""}`;
}

function countHeaps({ heaps }: Overview, count: number): string {
  return heaps.some(({ pid, thread }) => pid !== thread)
    ? counted(count, "thread")
    : counted(count, "process", "processes");
}

function summary(overview: Overview, heaps: HeapLine[]): string {
  const limits = limitsOf(heaps).map((limit) => amount(limit, "bytes"));
  const someFree = heaps.some(({ points }) => points.some(({ limit }) => limit === 0));
  const range =
    limits.length > 1 ? `limits from ${limits[0]} to ${limits[limits.length - 1]}` : `a limit of ${limits[0]}`;
  return [
    `Heap in use: ${countHeaps(overview, heaps.length)}`,
    `at most ${amount(largestHeap(heaps), "bytes")}${heaps.length > 1 ? " each" : ""}`,
    ...(limits.length > 0 ? [`with ${range}${someFree ? " or none" : ""}`] : []),
  ].join(", ");
}

function liveLines({ store, overview }: Setting, profile: Live): Child {
  const live = weigh(profile);
  const entries = byLine(live)
    .slice(0, 10)
    .map((part): Ranked => {
      const site = siteOfPart(live, part);
      return {
        key: siteKey(site),
        label: siteLabel(site),
        figure: `${amount(part.value, "bytes")} · ${percent(part.value, live.sum)}`,
        share: part.value / live.sum,
        choose: () => store.go({ type: "heap", fn: site.function ?? "" }),
      };
    });
  const what = `${amount(live.sum, "bytes")} in ${countHeaps(overview, profile.heapCount)}`;
  return ranking(
    `Most live at one time: ${what} at ${bucketTime(overview, profile.bucket)}, by the line that allocated it`,
    entries,
  );
}

function noHeaps({ store, overview, selection }: Setting, chosen?: Heap): HTMLElement {
  const type = typeOf(overview, "heap");
  if (overview.heaps.length === 0) {
    return emptyState(type.recorded ? "No heap snapshots in this report" : "Not recorded", whyAbsent(overview, type));
  }
  if (store.state.heap !== "" && !chosen) {
    return emptyState(
      "That process is not in this report",
      "The link may come from one with other filters.",
      clearFilters(store),
    );
  }
  const advice =
    selection.labels.length > 0
      ? "A snapshot is of a whole process, and has the labels of its moment. None here has these."
      : "Select a longer time.";
  return emptyState("No heap snapshot is in this selection", advice, clearFilters(store));
}

/** Who keeps the memory, each process's heap over time, and what it holds. */
export class MemoryView {
  private readonly title = el("h2");
  private readonly keepers = el("div", "keeping");
  private readonly heading = el("h3");
  private readonly curves = el("div");
  private readonly lists = el("div", "lists");
  private readonly chart = new HeapChart();
  private readonly picker: Picker;
  private heaps: Heap[] = [];
  readonly element: HTMLElement;

  constructor(store: Store) {
    this.picker = new Picker("Process", () => [
      { text: allHeaps, choose: () => store.go({ heap: "" }) },
      ...this.heaps.map((heap) => ({ text: heapTitle(heap), choose: () => store.go({ heap: heap.id }) })),
    ]);
    const controls = el("div", "controls", this.title, el("div", "menus", this.picker.element));
    this.element = el("div", "scroller memory", controls, this.keepers, this.heading, this.curves, this.lists);
  }

  update(setting: Setting, memory: Memory): void {
    const { store, overview } = setting;
    this.heaps = overview.heaps;
    this.picker.element.hidden = overview.heaps.length < 2;
    const { heaps, deaths, live } = memory;
    const chosen = overview.heaps.find(({ id }) => id === store.state.heap);
    const any = heaps.length > 0;
    this.picker.text = chosen ? heapTitle(chosen) : allHeaps;
    const isAbsent = store.state.heap !== "" && !chosen;
    const keepers = isAbsent ? null : keepersOf(setting, chosen);
    this.title.textContent = keepersTitle(keepers);
    refill(this.keepers, ...(isAbsent ? [] : keepersSection(setting, chosen)));
    this.heading.textContent = any ? summary(overview, heaps) : "";
    refill(this.curves, any ? this.chart.element : noHeaps(setting, chosen));
    refill(
      this.lists,
      ...(any ? growthSections(setting, chosen) : []),
      deathList(setting, deaths),
      liveLines(setting, live),
      any &&
        el(
          "p",
          "hint",
          "The lines are estimated from samples, and growth is of the whole report.",
          !keepers &&
            " A stack says where memory was allocated, not who keeps it. A growing array is the likely keeper.",
        ),
    );
    if (any) {
      this.chart.update(setting, memory);
    }
  }
}
