import type { HeapLine, HeapPoint, Memory } from "../data/source";
import { beginPainting, paintAxis, repainter } from "../ui/canvas";
import { el, fill } from "../ui/dom";
import { amount, counted, processName, roundStep } from "../ui/format";
import { seriesColour, token } from "../ui/theme";
import { bucketTicks, bucketTime } from "../ui/ticks";
import { hideTooltip, showTooltip } from "../ui/tooltip";
import type { Setting } from "./scene";

const margin = { left: 64, top: 10, bottom: 18 };
const mostInLegend = 16;

interface Spot {
  line: HeapLine;
  point: HeapPoint;
}

export function largestHeap(heaps: HeapLine[]): number {
  return Math.max(...heaps.map(({ points }) => Math.max(...points.map(({ bytes }) => bytes))));
}

/** The values of memory_limit that the heaps had, the least first. */
export function limitsOf(heaps: HeapLine[]): number[] {
  const limits = new Set(heaps.flatMap(({ points }) => points.map(({ limit }) => limit)));
  return [...limits].filter((limit) => limit > 0).sort((a, b) => a - b);
}

function nearest<Item>(items: Item[], distance: (item: Item) => number): Item {
  return items.reduce((best, item) => (distance(item) < distance(best) ? item : best));
}

/** A curve for each process's heap. The mouse and the arrow keys read it. */
export class HeapChart {
  private readonly canvas = el("canvas", {
    tabindex: 0,
    role: "application",
    "aria-label": "Live heap over time",
    "aria-description": "Up and down choose a process. Left and right move through its snapshots.",
    "data-key": "heap-chart",
  });
  private readonly legend = el("ul", { class: "legend", "aria-label": "Processes" });
  private readonly announcer = el("span", { class: "spoken", "aria-live": "polite" });
  readonly element = el("div", "heap-chart", this.canvas, this.legend, this.announcer);
  private readonly repaint = repainter(this.canvas, () => this.paint());
  private shown?: Setting & Memory;
  private ceiling = 1;
  private cursor?: Spot;

  constructor() {
    this.canvas.addEventListener("pointermove", (event) => this.hover(event));
    this.canvas.addEventListener("pointerleave", () => this.leave());
    this.canvas.addEventListener("blur", () => this.leave());
    this.canvas.addEventListener("keydown", (event) => this.onKey(event));
  }

  /** There must be a heap. */
  update(setting: Setting, memory: Memory): void {
    const { heaps } = memory;
    const largest = largestHeap(heaps);
    this.shown = { ...setting, ...memory };
    this.ceiling = 1.12 * Math.max(largest, ...limitsOf(heaps).filter((limit) => limit < 2 * largest), 1);
    this.cursor = undefined;
    fill(
      this.legend,
      el("li", {}, heaps.length > 1 ? "Processes" : "Process"),
      ...heaps
        .slice(0, mostInLegend)
        .map((line) =>
          el(
            "li",
            {},
            el("i", { class: "swatch", style: `background: ${seriesColour(line.rank)}` }),
            processName(line),
          ),
        ),
      heaps.length > mostInLegend && el("li", {}, `and ${counted(heaps.length - mostInLegend, "other")}`),
    );
    this.repaint();
  }

  private get lines(): HeapLine[] {
    return this.shown?.heaps ?? [];
  }

  private position({ bucket, bytes }: Omit<HeapPoint, "limit">): [x: number, y: number] {
    const { from, to } = this.shown?.selection ?? { from: 0, to: 1 };
    const { clientWidth, clientHeight } = this.canvas;
    return [
      margin.left + ((bucket + 0.5 - from) / (to - from)) * (clientWidth - margin.left),
      margin.top + (1 - bytes / this.ceiling) * (clientHeight - margin.top - margin.bottom),
    ];
  }

  /** Returns what the tooltip says. */
  private pointAt({ line, point }: Spot, x: number, y: number): string[] {
    const time = this.shown ? bucketTime(this.shown.overview, point.bucket) : "";
    const text = [
      `Process ${processName(line)}`,
      `${amount(point.bytes, "bytes")} at ${time}`,
      point.limit > 0 ? `memory_limit ${amount(point.limit, "bytes")}` : "No memory_limit",
    ];
    this.cursor = { line, point };
    showTooltip(x, y, text);
    this.repaint();
    return text;
  }

  private leave(): void {
    this.cursor = undefined;
    hideTooltip();
    this.repaint();
  }

  private hover({ offsetX, offsetY, clientX, clientY }: MouseEvent): void {
    const distance = (point: HeapPoint): number => {
      const [x, y] = this.position(point);
      return Math.hypot(x - offsetX, y - offsetY);
    };
    const spots = this.lines.map((line) => ({ line, point: nearest(line.points, distance) }));
    this.pointAt(
      nearest(spots, ({ point }) => distance(point)),
      clientX,
      clientY,
    );
  }

  private moved({ line, point }: Spot, right: number, down: number): Spot {
    const next = this.lines.at((this.lines.indexOf(line) + down) % this.lines.length) ?? line;
    return down === 0
      ? { line, point: line.points.at(Math.max(0, line.points.indexOf(point) + right)) ?? point }
      : { line: next, point: nearest(next.points, ({ bucket }) => Math.abs(bucket - point.bucket)) };
  }

  private onKey(event: KeyboardEvent): void {
    const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    if (!step || event.altKey) {
      return;
    }
    event.preventDefault();
    const [line] = this.lines;
    const spot = this.cursor
      ? this.moved(this.cursor, step[0], step[1])
      : { line, point: line.points[line.points.length - 1] };
    const { left, top } = this.canvas.getBoundingClientRect();
    const [x, y] = this.position(spot.point);
    this.announcer.textContent = this.pointAt(spot, left + x, top + y).join(". ");
  }

  private paintLevel(pen: CanvasRenderingContext2D, bytes: number, colour: string): number {
    const y = Math.round(this.position({ bucket: 0, bytes })[1]);
    pen.fillStyle = token(colour);
    pen.fillRect(margin.left, y, this.canvas.clientWidth, 1);
    return y;
  }

  private paintScale(pen: CanvasRenderingContext2D): void {
    const unit = 1024 ** Math.floor(Math.log2(this.ceiling) / 10);
    const step = roundStep(this.ceiling / unit / 5) * unit;
    pen.textAlign = "right";
    for (let bytes = 0; bytes < this.ceiling; bytes += step) {
      const y = this.paintLevel(pen, bytes, bytes === 0 ? "line-strong" : "line");
      pen.fillStyle = token("muted");
      pen.fillText(amount(bytes, "bytes"), margin.left - 8, y);
    }
    pen.textAlign = "left";
  }

  /** Each heap's limit, as it changed. It has the heap's colour if there are several limits. */
  private paintLimits(pen: CanvasRenderingContext2D): void {
    const limits = limitsOf(this.lines);
    pen.setLineDash([5, 3]);
    pen.lineWidth = 1;
    for (const { points, rank } of this.lines) {
      pen.strokeStyle = limits.length > 1 ? seriesColour(rank) : token("fatal");
      pen.beginPath();
      points.forEach(({ bucket, limit }, i) => {
        if (limit > 0 && limit < this.ceiling) {
          const joined = i > 0 && points[i - 1].limit === limit;
          if (!joined) {
            pen.moveTo(...this.position({ bucket: bucket - 0.5, bytes: limit }));
          }
          pen.lineTo(...this.position({ bucket: (points.at(i + 1)?.bucket ?? bucket + 1) - 0.5, bytes: limit }));
        }
      });
      pen.stroke();
    }
    pen.setLineDash([]);
    pen.fillStyle = token("muted");
    for (const bytes of limits.filter((limit) => limit < this.ceiling).slice(-4)) {
      const text = `memory_limit ${amount(bytes, "bytes")}`;
      const buckets = this.lines.flatMap(({ points }) => points.find(({ limit }) => limit === bytes)?.bucket ?? []);
      const [x, y] = this.position({ bucket: Math.min(...buckets), bytes });
      pen.fillText(text, Math.min(x, this.canvas.clientWidth - pen.measureText(text).width - 16), y - 7);
    }
  }

  private paintLine(pen: CanvasRenderingContext2D, line: HeapLine): void {
    const places = line.points.map((point) => this.position(point));
    const alone = this.lines.length === 1 || line === this.cursor?.line;
    pen.globalAlpha = alone ? 1 : this.cursor ? 0.2 : 0.85;
    pen.lineWidth = alone ? 2 : 1.5;
    pen.strokeStyle = pen.fillStyle = seriesColour(line.rank);
    pen.beginPath();
    places.forEach((place) => pen.lineTo(...place));
    pen.stroke();
    for (const [x, y] of places.length < 30 ? places : []) {
      pen.beginPath();
      pen.arc(x, y, 2.5, 0, 2 * Math.PI);
      pen.fill();
    }
    if (line === this.cursor?.line) {
      pen.beginPath();
      pen.arc(...this.position(this.cursor.point), 5, 0, 2 * Math.PI);
      pen.stroke();
    }
    pen.globalAlpha = 1;
  }

  private paint(): void {
    if (!this.shown || this.canvas.clientWidth === 0) {
      return;
    }
    const pen = beginPainting(this.canvas);
    const width = this.canvas.clientWidth - margin.left;
    const floor = this.canvas.clientHeight - margin.bottom;
    const { overview, selection, deaths } = this.shown;
    this.paintScale(pen);
    paintAxis(pen, bucketTicks(overview, selection.from, selection.to, width), margin.left, width, floor);
    this.paintLimits(pen);
    this.lines.forEach((line) => this.paintLine(pen, line));
    pen.fillStyle = token("fatal");
    for (const { bucket } of deaths) {
      pen.fillRect(this.position({ bucket, bytes: 0 })[0], margin.top, 1.5, floor - margin.top);
    }
  }
}
