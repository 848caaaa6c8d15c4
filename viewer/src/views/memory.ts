import type { Death, Memory, Profile } from "../data/source";
import { weigh } from "../model/calls";
import { shortName } from "../model/names";
import { sampleType } from "../model/types";
import { button, type Child, el, refill } from "../ui/dom";
import { amount, counted, percent } from "../ui/format";
import { bucketTime } from "../ui/ticks";
import { emptyState } from "../ui/widgets";
import { clearFilters } from "./filters";
import { HeapChart, largestHeap } from "./heap-chart";
import type { Setting } from "./scene";
import { ranking } from "./side";

/** Where the live heap was allocated. A built-in is charged to the line that called it. */
function liveLines({ store }: Setting, profile: Profile): Child {
  const live = weigh(profile);
  const { stacks, functions } = live.tree;
  const lines = new Map<string, { fn: number; line: number; bytes: number }>();
  live.byStack.forEach((bytes, leaf) => {
    let stack = leaf;
    while (bytes > 0 && functions[stacks.fn[stack]].origin === "built-in" && stacks.parent[stack] !== 0) {
      stack = stacks.parent[stack];
    }
    if (bytes > 0) {
      const [fn, line] = [stacks.fn[stack], stacks.line[stack]];
      lines.set(`${fn}:${line}`, { fn, line, bytes: bytes + (lines.get(`${fn}:${line}`)?.bytes ?? 0) });
    }
  });
  const entries = [...lines.values()]
    .sort((a, b) => b.bytes - a.bytes)
    .slice(0, 10)
    .map(({ fn, line, bytes }) => {
      const { name, short, file } = functions[fn];
      return {
        key: `${name}:${line}`,
        label: el("span", "text", short, file !== "" && el("small", {}, ` ${shortName(file)}:${line}`)),
        figure: `${amount(bytes, "bytes")} · ${percent(bytes, live.sum)}`,
        share: bytes / live.sum,
        choose: () => store.go({ type: "heap", fn: name }),
      };
    });
  return ranking("Live at the end of the selection, by the line that allocated it", entries);
}

function deathList({ store, overview }: Setting, deaths: Death[]): Child {
  const items = deaths.map(({ bucket, pid, bytes, fn }, i) => {
    const text = `${bucketTime(overview, bucket)}: process ${pid} asked for ${amount(bytes, "bytes")}${fn && ` in ${fn}`}`;
    return el(
      "li",
      {},
      button({ "data-key": `death:${i}` }, () => store.go({ type: "heap-peak", fn }), el("span", "text", text)),
    );
  });
  return (
    items.length > 0 && el("section", {}, el("h3", {}, "Deaths at the memory limit"), el("ol", "ranking", ...items))
  );
}

/** Each process's heap over time, and what it holds. */
export class MemoryView {
  readonly element = el("div", "scroller memory");
  private readonly chart = new HeapChart();

  update(setting: Setting, memory: Memory): void {
    const { heaps, deaths, live } = memory;
    if (heaps.length === 0) {
      refill(
        this.element,
        deathList(setting, deaths),
        setting.overview.hasHeaps
          ? emptyState(
              "No heap snapshot is in this selection",
              "Select a longer time, or fewer labels.",
              clearFilters(setting.store),
            )
          : emptyState("No heap snapshots were recorded", sampleType("heap").absent),
      );
      return;
    }
    const { limit } = heaps[0];
    const summary = `${counted(heaps.length, "process", "processes")}, at most ${amount(largestHeap(heaps), "bytes")}`;
    refill(
      this.element,
      el("h3", {}, `Heap in use: ${summary}${limit > 0 ? `, with a limit of ${amount(limit, "bytes")}` : ""}`),
      this.chart.element,
      deathList(setting, deaths),
      liveLines(setting, live),
      el(
        "p",
        "hint",
        "The lines are estimated from samples. A stack says where memory was allocated, not who keeps it. Look also for a line that appends to a growing array.",
      ),
    );
    this.chart.update(setting, memory);
  }
}
