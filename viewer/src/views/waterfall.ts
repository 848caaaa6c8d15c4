// A request's operations over time: a bar for each run of calls.
import { dearestFirst } from "../data/calls";
import type { RequestInfo, Run } from "../data/source";
import { shortName, shortOperation } from "../model/names";
import type { Range, Store } from "../state";
import type { Box } from "../ui/boxes";
import { type Child, el } from "../ui/dom";
import { amount, counted } from "../ui/format";
import { blend, token } from "../ui/theme";
import { callCount, isSelected, selecting } from "./operations";

/** The height of a waterfall that stands above the flame chart. */
export const compactRows = 7;
/** In pixels, and enough to point at. */
const narrowestBar = 4.1;
/** Times are rounded to this many nanoseconds. */
const grain = 1000;

function labelOf({ count, time, errors }: Run, text: string): string {
  const failed = errors === 0 ? "" : errors >= count ? ", failed" : `, ${amount(errors, "count")} failed`;
  return `${amount(time, "time")}${failed} · ${count > 1 ? `${amount(count, "count")} × ` : ""}${text}`;
}

function describe(run: Run): string[] {
  const { operation, site, start, end, count, time, errors } = run;
  const length = amount(end - start, "time");
  const overlapping = count > 1 && time > end - start + 2 * grain;
  const spread = overlapping
    ? `, overlapping within ${length}`
    : time < 0.9 * (end - start)
      ? `, spread over ${length}`
      : "";
  const calls = count > 0 ? callCount(run) : "More of an earlier call";
  return [
    operation.name,
    `${calls} · ${amount(time, "time")}${spread}, from ${amount(start, "time")}`,
    errors > 0 ? `${amount(errors, "count")} failed` : "",
    site.function === null
      ? ""
      : `Asked for by ${site.function}${site.file === null ? "" : ` at ${shortName(site.file)}:${site.line}`}`,
  ];
}

export interface Bar {
  run: Run;
  row: number;
  /** No other bar is in its row. */
  alone: boolean;
}

/** A row for each run. If `compact`, only the dearest get one, and the rest share rows wherever they do not overlap. */
export function arrangeRuns(runs: Run[], compact: boolean): Bar[] {
  const crowded = compact && runs.length > compactRows;
  const own = new Set(crowded ? [...runs].sort(dearestFirst).slice(0, compactRows - 2) : runs);
  const ends: number[] = [];
  const shared = runs
    .filter((run) => !own.has(run))
    .map((run) => {
      const free = ends.findIndex((end) => end <= run.start + grain);
      const row = free >= 0 ? free : ends.length;
      ends[row] = run.end;
      return { run, row: own.size + row, alone: false };
    });
  return [...runs.filter((run) => own.has(run)).map((run, row) => ({ run, row, alone: true })), ...shared];
}

/** `matched` has the names of the leaves that the search found. Beside a selected operation, the others are pale. */
export function waterfallBoxes(
  store: Store,
  bars: Bar[],
  [from, to]: Range,
  pixels: number,
  matched: Set<string>,
): Box[] {
  const share = (time: number): number => Math.max(0, Math.min(1, (time - from) / (to - from)));
  const isChosen = ({ run }: Bar): boolean => isSelected(store.state, run.operation);
  const anyChosen = bars.some(isChosen);
  return bars.map((bar) => {
    const { run, row, alone } = bar;
    const { operation, start, end, errors } = run;
    const colour = errors > 0 ? "more" : "operation";
    const width = Math.max(share(end) - share(start), narrowestBar / pixels);
    return {
      identity: run,
      row,
      left: Math.min(share(start), 1 - width),
      width,
      label: labelOf(run, operation.name),
      short: labelOf(run, shortOperation(operation.name)),
      colour: anyChosen && !isChosen(bar) ? blend(colour, "surface", 0.3) : token(colour),
      matched: matched.has(operation.leaf),
      round: true,
      alone,
      describe: () => describe(run),
      activate: () => store.go(selecting(operation)),
    };
  });
}

/** What the waterfall lacks. */
export function waterfallNotes({ bridgedPause, callsLeftOut }: RequestInfo): Child {
  const notes = [
    ...(bridgedPause > 0 ? [`joins runs of calls across pauses of up to ${amount(bridgedPause, "time")}`] : []),
    ...(callsLeftOut > 0 ? [`leaves out ${counted(callsLeftOut, "call")} in the shortest runs`] : []),
  ];
  return notes.length > 0 && el("p", "hint", `To keep the report small, the waterfall ${notes.join(", and ")}.`);
}
