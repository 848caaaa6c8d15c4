import type { RequestEvent, RequestInfo } from "../model/payload";
import type { Report } from "../model/report";
import { type Range, rangeWithin, type Store } from "../state";
import { type Box, BoxCanvas, narrowestBox } from "../ui/boxes";
import { beginPainting, paintAxis, repainter } from "../ui/canvas";
import { button, el, refill } from "../ui/dom";
import { amount, counted, percent } from "../ui/format";
import { functionColour, token } from "../ui/theme";
import { elapsedTicks } from "../ui/ticks";
import { figures, legend, originLegend, place } from "../ui/widgets";
import { endpointOf, outcomeOf } from "./requests";
import type { Scene } from "./scene";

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
const eventRows = { gc: 1, fatal: 1, compile: 2 };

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
function spansOf(report: Report, request: RequestInfo): { lanes: Span[]; calls: Span[] } {
  const { stacks, tree } = report;
  const lanes: Span[] = [];
  const calls: Span[] = [];
  const open: { node: number; span: Span }[] = [];
  for (const { start, end, stack, state } of report.slices(request)) {
    const [colour, label] = states[state];
    const last = lanes.at(-1);
    if (last?.end === start && last.colour === colour) {
      last.end = end;
    } else {
      lanes.push({ row: 0, start, end, fn: 0, colour, label });
    }
    stacks.path(stack).forEach((frame, row) => {
      const node = tree.nodeOfStack[frame];
      const running = open.at(row);
      if (running?.node === node && running.span.end === start) {
        running.span.end = end;
      } else {
        open[row] = { node, span: { row, start, end, fn: stacks.fn[frame] } };
        calls.push(open[row].span);
      }
    });
  }
  return { lanes: [...lanes, ...request.events.map(eventSpan)], calls };
}

/** One request over time. */
export class FlameChart {
  private readonly controls = el("div", "controls");
  private readonly facts = el("div");
  private readonly axis = el("canvas", "axis");
  private readonly lanes = new BoxCanvas("States and events");
  private readonly calls = new BoxCanvas("Flame chart");
  readonly element = el(
    "div",
    "pane",
    this.controls,
    this.facts,
    el(
      "div",
      "chart",
      el("div", "lane-names", ...["State", "GC", "Compile", "Calls"].map((name) => el("span", {}, name))),
      el("div", "stage", this.axis, this.lanes.element, this.calls.element),
    ),
  );
  private readonly repaintAxis = repainter(this.axis, () => {
    const width = this.lanes.element.clientWidth || 1;
    paintAxis(beginPainting(this.axis), elapsedTicks(...this.range, width), 0, width, 2);
  });
  private range: Range = [0, 1];
  private shown?: { request: RequestInfo; lanes: Span[]; calls: Span[] };

  constructor(
    private readonly store: Store,
    private readonly report: Report,
  ) {
    this.lanes.element.classList.add("lanes");
  }

  nextMatch(step: 1 | -1): void {
    this.calls.nextMatch(step);
  }

  update(scene: Scene, request: RequestInfo): void {
    if (this.shown?.request !== request) {
      this.shown = { request, ...spansOf(this.report, request) };
    }
    const { lanes, calls } = this.shown;
    this.range = rangeWithin(this.store.state.span, Math.max(request.duration, 1));
    refill(
      this.controls,
      button({ class: "plain", "data-key": "back" }, () => this.store.go({ request: 0, span: [] }), "← Requests"),
      el("h2", { title: request.endpoint }, endpointOf(request)),
      this.store.state.span.length > 0 &&
        button({ class: "plain", title: "Esc" }, () => this.store.go({ span: [] }), "Reset zoom"),
      legend([...states, ...originLegend]),
    );
    refill(
      this.facts,
      figures([
        ["Duration", amount(request.duration, "time")],
        ["CPU", amount(request.cpu, "time")],
        ["Waiting", amount(Math.max(0, request.duration - request.cpu), "time")],
        ["GC", amount(request.gc, "time")],
        ["Compile", amount(request.compile, "time")],
        ["Peak memory", amount(request.memory, "bytes")],
        ["Outcome", outcomeOf(request)],
        ["Process", String(request.pid)],
      ]),
      calls.length === 0 &&
        el(
          "p",
          "hint",
          "No sample fell inside this request. A higher rate, as with sonde boost, shows short requests.",
        ),
      request.coarsened &&
        el("p", "hint", "To keep the report small, this chart leaves out the shortest calls and events."),
    );
    this.lanes.show((width) => this.layout(scene, request, lanes, width, 2));
    this.calls.show((width) => this.layout(scene, request, calls, width, 0));
    this.repaintAxis();
  }

  /** Spans are drawn at least `least` pixels wide. */
  private layout({ matches }: Scene, request: RequestInfo, spans: Span[], pixels: number, least: number): Box[] {
    const [from, to] = this.range;
    const share = (time: number): number => Math.max(0, Math.min(1, (time - from) / (to - from)));
    return spans.flatMap((span): Box[] => {
      const { row, start, end, fn } = span;
      const width = Math.max(share(end) - share(start), least / pixels);
      if (end < from || start > to || width * pixels < narrowestBox) {
        return [];
      }
      const info = this.report.data.functions[fn];
      const label = span.label ?? info.name;
      const box: Box = {
        identity: span,
        row,
        left: Math.min(share(start), 1 - width),
        width,
        label,
        colour: span.colour ? token(span.colour) : functionColour(info),
        matched: matches?.[fn] === 1,
        describe: () => [
          label,
          `${amount(end - start, "time")} · ${percent(end - start, request.duration)} of the request, from ${amount(Math.max(start, 0), "time")}`,
          span.detail ?? place(info),
        ],
        activate: () =>
          this.store.go({ span: end > start ? [Math.max(start, 0), end] : [], fn: fn || this.store.state.fn }),
      };
      return [box];
    });
  }
}
