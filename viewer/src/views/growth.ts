// The command's findings on heaps that keep growing. They are of the whole report, whatever is selected.
import type { GrowthSite, Heap, Trend } from "../data/source";
import { type Child, el } from "../ui/dom";
import { amount, counted, processName } from "../ui/format";
import { type Ranked, ranking } from "../ui/ranking";
import { siteKey, siteLabel } from "./groups";
import { keepersOf } from "./keepers";
import type { Setting } from "./scene";

const mostSites = 10;
const mostHeaps = 5;

/** What a trend's rate is per, and how many of those it lasted. */
function stepsOf({ overview }: Setting, { requests, duration }: Trend): [unit: string, count: number] {
  return requests > 0 ? [overview.jobCount > 0 ? "job" : "request", requests] : ["second", duration / 1e9];
}

function rateOf(setting: Setting, trend: Trend): string {
  return `${amount(trend.rate, "bytes")} per ${stepsOf(setting, trend)[0]}`;
}

function kindOf({ growing_array, builtin }: GrowthSite): string {
  return growing_array ? "a growing array or string" : builtin === null ? "values" : `values from ${builtin}`;
}

/** Where nothing says who keeps the memory, it `guesses` at a growing array. */
function trendSection(setting: Setting, trend: Trend, subject: string, guesses: boolean): Child {
  const [unit, count] = stepsOf(setting, trend);
  const { bytes, duration, used, limit, sites } = trend;
  // A container is small beside what it holds, but it is what has to be fixed.
  const entries = sites
    .map((site) => ({ ...site, growing_array: guesses && site.growing_array }))
    .filter((site, i) => (i < mostSites && site.bytes > 0) || site.growing_array)
    .map((site): Ranked => ({
      key: `${siteKey(site)}:${kindOf(site)}`,
      label: siteLabel(site, kindOf(site)),
      figure: `${amount(site.bytes / count, "bytes")} · ${amount(site.bytes, "bytes")} in all`,
      share: site.bytes / bytes,
      choose: () => setting.store.go({ type: "heap", fn: site.function ?? "" }),
    }));
  const span = unit === "second" ? amount(duration, "time") : counted(count, unit);
  return el(
    "section",
    "growth",
    el("h2", {}, `Heap growth: ${rateOf(setting, trend)}`),
    el(
      "p",
      {},
      `${subject} kept growing after the warm-up, by ${amount(bytes, "bytes")} in ${span}. `,
      `${trend.heaps > 1 ? "The largest" : "It"} is at ${amount(used, "bytes")}`,
      limit > 0 ? `, of a memory_limit of ${amount(limit, "bytes")}.` : ".",
    ),
    ranking(`Growth per ${unit}, by the line that allocated it`, entries),
  );
}

function growingHeaps(setting: Setting): Child {
  const growing = setting.overview.heaps.flatMap((heap) => (heap.growth ? [{ heap, trend: heap.growth }] : []));
  const most = Math.max(...growing.map(({ trend }) => trend.bytes));
  const entries = growing.slice(0, mostHeaps).map(({ heap, trend }): Ranked => ({
    key: heap.id,
    label: el("span", "text", `Process ${processName(heap)}`),
    figure: rateOf(setting, trend),
    share: trend.bytes / most,
    choose: () => setting.store.go({ heap: heap.id }),
  }));
  return ranking("Growing processes", entries);
}

/** Of the chosen heap, or of all. */
export function growthSections(setting: Setting, chosen?: Heap): Child[] {
  const { growth, heaps } = setting.overview;
  const guesses = keepersOf(setting, chosen) === null;
  if (chosen) {
    return [
      chosen.growth
        ? trendSection(setting, chosen.growth, "This heap", guesses)
        : el("p", "hint", "No lasting growth was found in this heap."),
    ];
  }
  const trends = [growth.per_request, growth.per_second].filter((trend) => trend !== null);
  if (trends.length === 0) {
    const finding = growth.heaps > 0 ? "none after the warm-up" : "no heap lived through enough snapshots to tell";
    return [el("p", "hint", `Heap growth: ${finding}.`)];
  }
  return [
    ...trends.map((trend) =>
      trendSection(setting, trend, `${amount(trend.heaps, "count")} of ${counted(growth.heaps, "heap")}`, guesses),
    ),
    heaps.length > 1 && growingHeaps(setting),
  ];
}
