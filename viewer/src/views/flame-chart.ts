import type { Overview, RequestEvent, RequestInfo, Run, Timeline } from "../data/source";
import { weigh } from "../model/calls";
import { noRequest, type Range, rangeWithin, type Store } from "../state";
import { type Box, BoxCanvas, narrowestBox } from "../ui/boxes";
import { beginPainting, paintAxis, repainter } from "../ui/canvas";
import { button, el, refill } from "../ui/dom";
import { amount, counted, percent, processName } from "../ui/format";
import type { Stops } from "../ui/stops";
import { functionColour, token } from "../ui/theme";
import { elapsedTicks } from "../ui/ticks";
import { choices, command, figures, legend, originLegend, place } from "../ui/widgets";
import { makeZoomable } from "../ui/zoom";
import { probeWasOff } from "./empty";
import { endpointOf, figureOf, noEvents, outcomeOf } from "./requests";
import { arrangeRuns, compactRows, waterfallBoxes, waterfallNotes } from "./waterfall";

/** A run of time in one row. It is a function's, or else has a colour and a label of its own. */
interface Span {
  row: number;
  start: number;
  end: number;
  fn: number;
  colour?: string;
  label?: string;
  detail?: string;
}

const states: [colour: string, label: string][] = [
  ["running", "On the CPU"],
  ["wait", "Waiting"],
  ["queue", "Waiting for a CPU"],
];
const parts = [
  { id: "both", label: "Both", hint: "The dearest operations have rows of their own, above the calls" },
  { id: "operations", label: "Waterfall", hint: "A row for every run of operations" },
  { id: "calls", label: "Flame chart", hint: "Only the calls of functions" },
];
const eventRows = { gc: 1, compile: 2, fatal: 3 };
/** In nanoseconds. */
const shortestView = 1000;

function eventSpan({ kind, start, duration, count, text }: RequestEvent): Span {
  const label = { gc: "Garbage collection", compile: `Compile ${text}`, fatal: `Fatal error: ${text}` }[kind];
  const detail =
    count > 1
      ? `Stands for ${counted(count, "event")}`
      : kind === "gc" && text === "induced"
        ? "By gc_collect_cycles()"
        : "";
  return { row: eventRows[kind], start, end: start + duration, fn: 0, colour: kind, label, detail };
}

/** The lanes of states and events, and the calls. Neighbouring samples of one call become one span. */
function spansOf(timeline: Timeline): { lanes: Span[]; calls: Span[] } {
  const { tree } = weigh(timeline);
  const lanes: Span[] = [];
  const calls: Span[] = [];
  const open: { node: number; span: Span }[] = [];
  for (const { start, end, stack, state } of timeline.slices) {
    const [colour, label] = states[state];
    const last = lanes.at(-1);
    if (last?.end === start && last.colour === colour) {
      last.end = end;
    } else {
      lanes.push({ row: 0, start, end, fn: 0, colour, label });
    }
    tree.path(tree.nodeOfStack[stack]).forEach((node, row) => {
      const running = open.at(row);
      if (running?.node === node && running.span.end === start) {
        running.span.end = end;
      } else {
        open[row] = { node, span: { row, start, end, fn: tree.fn[node] } };
        calls.push(open[row].span);
      }
    });
  }
  return { lanes: [...lanes, ...timeline.request.events.map(eventSpan)], calls };
}

function matchedLeaves({ stacks }: Timeline, matches?: Uint8Array): Set<string> {
  return new Set(matches && stacks.functions.filter((_, fn) => matches[fn] === 1).map(({ name }) => name));
}

function whyNoCalls({ hasSamples }: RequestInfo, filters: string): string {
  if (!hasSamples) {
    return `Calls were not recorded. ${probeWasOff("time")}`;
  }
  return filters !== ""
    ? `No sample both fell inside this request and passed ${filters}.`
    : "No sample fell inside this request. A higher rate, as with sonde boost, shows short requests.";
}

/** One request over time. */
export class FlameChart {
  private readonly controls = el("div", "controls");
  private readonly facts = el("div");
  private readonly laneNames = el("div", "lane-names");
  private readonly axis = el("canvas", "axis");
  private readonly lanes = new BoxCanvas("States and events");
  private readonly waterfall = new BoxCanvas("Waterfall");
  private readonly calls = new BoxCanvas("Flame chart");
  private readonly names = {
    waterfall: el("span", "lane-names beside", "Operations"),
    calls: el("span", "lane-names beside", "Calls"),
  };
  private readonly stage = el(
    "div",
    "stage zoomable",
    this.axis,
    this.lanes.element,
    this.names.waterfall,
    this.waterfall.element,
    this.names.calls,
    this.calls.element,
  );
  readonly element = el(
    "div",
    "pane",
    this.controls,
    this.facts,
    el("div", "chart", this.laneNames, this.stage),
    el(
      "p",
      "hint",
      "Drag or scroll to zoom, and scroll with Shift to see further down. Keys: + and − zoom, [ and ] move.",
    ),
  );
  private readonly repaintAxis = repainter(this.axis, () => {
    const width = this.lanes.element.clientWidth || 1;
    paintAxis(beginPainting(this.axis), elapsedTicks(...this.range, width), 0, width, 2);
  });
  private range: Range = [0, 1];
  private shown?: { timeline: Timeline; lanes: Span[]; calls: Span[] };
  /** The match to point at, once the zoom that shows it is drawn. */
  private sought?: Span | Run;

  constructor(private readonly store: Store) {
    this.lanes.element.classList.add("lanes");
    this.waterfall.element.classList.add("waterfall");
    makeZoomable(
      this.stage,
      () => this.lanes.element.clientWidth,
      (from, to, gesture) => {
        const [start, end] = rangeWithin(store.state.span, this.duration);
        this.zoomTo(start + from * (end - start), start + to * (end - start), gesture);
      },
    );
  }

  private get duration(): number {
    return Math.max(this.shown?.timeline.request.duration ?? 0, 1);
  }

  focusWaterfall(): void {
    this.waterfall.element.focus();
  }

  /**
   * The longest call of each matching function or, if only one matches, each of its calls. If no function matches, or
   * only the waterfall is shown, each matching run.
   */
  stops(timeline: Timeline, matches?: Uint8Array): Stops {
    const leaves = matchedLeaves(timeline, matches);
    const runs = this.waterfall.element.hidden
      ? []
      : timeline.runs.filter(({ operation }) => leaves.has(operation.leaf));
    if (this.calls.element.hidden || (runs.length > 0 && weigh(timeline).functions(matches).length === 0)) {
      return { count: runs.length, noun: "Run", visit: (i) => this.seekRun(runs[i]) };
    }
    const found = weigh(timeline).ranked(matches);
    const callsOf = (wanted: number): Span[] =>
      (this.shown?.calls ?? []).filter(({ fn }) => fn === wanted).sort((a, b) => b.end - b.start - (a.end - a.start));
    const calls = found.length === 1 ? callsOf(found[0]) : [];
    return calls.length > 1
      ? { count: calls.length, noun: "Call", visit: (i) => this.seek(calls[i]) }
      : { count: found.length, visit: (i) => this.seek(callsOf(found[i])[0]) };
  }

  update(overview: Overview, timeline: Timeline, matches?: Uint8Array): void {
    if (this.shown?.timeline !== timeline) {
      this.shown = { timeline, ...spansOf(timeline) };
    }
    const { lanes, calls } = this.shown;
    const { request, runs } = timeline;
    const part = runs.length === 0 ? "calls" : (parts.find(({ id }) => id === this.store.state.chart)?.id ?? "both");
    this.waterfall.element.hidden = this.names.waterfall.hidden = part === "calls";
    this.calls.element.hidden = this.names.calls.hidden = part === "operations";
    this.waterfall.element.classList.toggle("only", part === "operations");
    this.waterfall.element.style.setProperty("--rows", String(Math.min(runs.length, compactRows)));
    const cpu = figureOf(request, "cpu");
    const died = request.events.some(({ kind }) => kind === "fatal");
    const names = ["State", "GC", "Compile", ...(died ? ["Error"] : [])];
    refill(this.laneNames, ...names.map((name) => el("span", {}, name)));
    this.lanes.element.classList.toggle("with-error", died);
    this.range = rangeWithin(this.store.state.span, this.duration);
    refill(
      this.controls,
      button({ class: "plain", "data-key": "back" }, () => this.store.go(noRequest), "← Requests"),
      el("h2", { title: request.endpoint }, endpointOf(request)),
      this.store.state.span.length > 0 &&
        button({ class: "plain", title: "Esc" }, () => this.store.go({ span: [] }), "Reset zoom"),
      runs.length > 0 && choices("segments", "Chart", parts, part, (chart) => this.store.go({ chart })),
      legend([...states, ...originLegend(runs.length > 0)]),
    );
    refill(
      this.facts,
      figures([
        ["Duration", amount(request.duration, "time")],
        ["CPU", cpu],
        ["Waiting", cpu === "unknown" ? cpu : amount(Math.max(0, request.duration - request.cpu), "time")],
        ["Queries", figureOf(request, "queries")],
        ["GC", figureOf(request, "gc")],
        ["Compile", figureOf(request, "compile")],
        ["Peak memory", figureOf(request, "memory")],
        ["Outcome", outcomeOf(request)],
        ["ID", request.name],
        ["Process", processName(request)],
      ]),
      el("p", "leads", command(overview.command.replace("report", `report --request ${request.name}`))),
      calls.length === 0 && el("p", "hint", whyNoCalls(request, overview.filters)),
      !request.hasEvents && el("p", "hint", noEvents),
      waterfallNotes(request),
      request.coarsened &&
        el("p", "hint", "To keep the report small, this chart leaves out the shortest calls and events."),
    );
    this.lanes.show((width) => this.layout(timeline, lanes, width, 2));
    const leaves = matchedLeaves(timeline, matches);
    // A run may end a little after its request.
    const [from, to] = this.range;
    const inView = runs.filter(({ start, end }) => end >= from && (start <= to || to === this.duration));
    const bars = arrangeRuns(inView, part === "both");
    this.waterfall.show((width) => waterfallBoxes(this.store, bars, this.range, width, leaves));
    this.calls.show((width) => this.layout(timeline, calls, width, 0, matches));
    this.repaintAxis();
    if (this.sought) {
      ("operation" in this.sought ? this.waterfall : this.calls).pointAt(this.sought);
      this.sought = undefined;
    }
  }

  /** Shows that much time, moved to lie within the request. */
  private zoomTo(from: number, to: number, gesture?: string): void {
    const length = Math.round(Math.max(to - from, shortestView));
    const start = Math.round(Math.max(0, Math.min(from, this.duration - length)));
    this.store.go({ span: length < this.duration ? [start, start + length] : [] }, gesture);
  }

  private seek(call: Span): void {
    if (!this.calls.pointAt(call)) {
      const room = 10 * (call.end - call.start);
      this.sought = call;
      this.zoomTo(call.start - room, call.end + room, "match");
    }
  }

  private seekRun(run: Run): void {
    if (!this.waterfall.pointAt(run)) {
      this.sought = run;
      this.store.go({ span: [] }, "match");
    }
  }

  /** Spans are drawn at least `least` pixels wide. */
  private layout(timeline: Timeline, spans: Span[], pixels: number, least: number, matches?: Uint8Array): Box[] {
    const { request } = timeline;
    const { functions } = weigh(timeline).tree;
    const [from, to] = this.range;
    const share = (time: number): number => Math.max(0, Math.min(1, (time - from) / (to - from)));
    return spans.flatMap((span): Box[] => {
      const { row, start, end, fn } = span;
      const width = Math.max(share(end) - share(start), least / pixels);
      if (end < from || start > to || width * pixels < narrowestBox) {
        return [];
      }
      const info = functions[fn];
      const label = span.label ?? info.name;
      const box: Box = {
        identity: span,
        row,
        left: Math.min(share(start), 1 - width),
        width,
        label,
        short: span.label?.replace(/ \/.*\//, " ") ?? info.short,
        colour: span.colour ? token(span.colour) : functionColour(info),
        matched: matches?.[fn] === 1,
        round: info.origin === "operation",
        describe: () => [
          label,
          `${amount(end - start, "time")} · ${percent(end - start, request.duration)} of the request, from ${amount(Math.max(start, 0), "time")}`,
          span.detail ?? place(info),
        ],
        activate: () =>
          this.store.go({
            span: end > start ? [Math.max(start, 0), end] : [],
            fn: fn > 0 ? info.name : this.store.state.fn,
          }),
      };
      return [box];
    });
  }
}
