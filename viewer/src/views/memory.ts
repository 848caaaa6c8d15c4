import type { HeapLine, HeapPoint } from "../model/report";
import { selects } from "../model/series";
import { sampleType } from "../model/types";
import { beginPainting, paintAxis, repainter } from "../ui/canvas";
import { button, type Child, el, fill } from "../ui/dom";
import { amount, counted, percent, roundStep, shortName } from "../ui/format";
import { token } from "../ui/theme";
import { bucketTicks, bucketTime } from "../ui/ticks";
import { hideTooltip, showTooltip } from "../ui/tooltip";
import { emptyState } from "../ui/widgets";
import { clearFilters } from "./filters";
import type { Scene } from "./scene";
import { ranking } from "./side";

const margin = { left: 64, top: 10, bottom: 18 };

/** Where the live heap was allocated. A built-in is charged to the line that called it. */
function liveLines({ store, report, selection }: Scene): Child {
  const { stacks, data } = report;
  const live = report.weights(sampleType("heap"), selection);
  const lines = new Map<string, { fn: number; line: number; bytes: number }>();
  live.byStack.forEach((bytes, leaf) => {
    let stack = leaf;
    while (bytes > 0 && data.functions[stacks.fn[stack]].origin === "built-in" && stacks.parent[stack] !== 0) {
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
      const { name, file } = data.functions[fn];
      return {
        label: el("span", "text", shortName(name), file !== "" && el("small", {}, ` ${shortName(file)}:${line}`)),
        figure: `${amount(bytes, "bytes")} · ${percent(bytes, live.sum)}`,
        share: bytes / live.sum,
        choose: () => store.go({ type: "heap", fn }),
      };
    });
  return ranking("Live at the end of the selection, by the line that allocated it", entries);
}

function deathsIn({ report, selection }: Scene): Scene["report"]["data"]["deaths"] {
  return report.data.deaths.filter(({ bucket, context }) => selects(selection, bucket, context));
}

function deathList(scene: Scene): Child {
  const {
    store,
    report: { data, stacks },
  } = scene;
  const items = deathsIn(scene).map(({ bucket, pid, bytes, stack }) => {
    const fn = stacks.fn[stack];
    const text = `${bucketTime(data, bucket)}: process ${pid} asked for ${amount(bytes, "bytes")}${fn > 0 ? ` in ${data.functions[fn].name}` : ""}`;
    return el(
      "li",
      {},
      button({}, () => store.go({ type: "heap-peak", fn }), el("span", "text", text)),
    );
  });
  return (
    items.length > 0 && el("section", {}, el("h3", {}, "Deaths at the memory limit"), el("ol", "ranking", ...items))
  );
}

/** Each process's heap over time, and what it holds. */
export class MemoryView {
  readonly element = el("div", "scroller memory");
  private readonly canvas = el("canvas", { role: "img", "aria-label": "Live heap over time" });
  private readonly repaint = repainter(this.canvas, () => this.paint());
  private scene?: Scene;
  private lines: HeapLine[] = [];
  private ceiling = 1;
  private hovered?: HeapLine;

  constructor() {
    this.canvas.addEventListener("mousemove", (event) => this.hover(event));
    this.canvas.addEventListener("mouseleave", () => {
      this.hovered = undefined;
      hideTooltip();
      this.repaint();
    });
  }

  update(scene: Scene): void {
    this.scene = scene;
    this.lines = scene.report.heapLines(scene.selection);
    if (this.lines.length === 0) {
      const recorded = scene.report.data.heaps.length > 0;
      fill(
        this.element,
        deathList(scene),
        recorded
          ? emptyState(
              "No heap snapshot is in this selection",
              "Select a longer time, or fewer labels.",
              clearFilters(scene.store),
            )
          : emptyState("No heap snapshots were recorded", sampleType("heap").absent),
      );
      return;
    }
    const largest = Math.max(...this.lines.map(({ points }) => Math.max(...points.map(({ bytes }) => bytes))));
    const limit = this.lines[0].limit;
    this.ceiling = 1.08 * Math.max(largest, limit < 2 * largest ? limit : 0, 1);
    const summary = `${counted(this.lines.length, "process", "processes")}, at most ${amount(largest, "bytes")}`;
    fill(
      this.element,
      el("h3", {}, `Heap in use: ${summary}${limit > 0 ? `, with a limit of ${amount(limit, "bytes")}` : ""}`),
      this.canvas,
      deathList(scene),
      liveLines(scene),
      el(
        "p",
        "hint",
        "The lines are estimated from samples. A stack says where memory was allocated, not who keeps it. Look also for a line that appends to a growing array.",
      ),
    );
    this.repaint();
  }

  private position({ bucket, bytes }: HeapPoint): [x: number, y: number] {
    const { from, to } = this.scene?.selection ?? { from: 0, to: 1 };
    const { clientWidth, clientHeight } = this.canvas;
    return [
      margin.left + ((bucket + 0.5 - from) / (to - from)) * (clientWidth - margin.left),
      margin.top + (1 - bytes / this.ceiling) * (clientHeight - margin.top - margin.bottom),
    ];
  }

  private hover({ offsetX, offsetY, clientX, clientY }: MouseEvent): void {
    let nearest: { line: HeapLine; point: HeapPoint; distance: number } | undefined;
    for (const line of this.lines) {
      for (const point of line.points) {
        const [x, y] = this.position(point);
        const distance = Math.hypot(x - offsetX, y - offsetY);
        nearest = nearest && nearest.distance <= distance ? nearest : { line, point, distance };
      }
    }
    if (nearest && this.scene) {
      const { line, point } = nearest;
      this.hovered = line;
      showTooltip(clientX, clientY, [
        `Process ${line.pid}`,
        `${amount(point.bytes, "bytes")} at ${bucketTime(this.scene.report.data, point.bucket)}`,
      ]);
      this.repaint();
    }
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
    const { limit } = this.lines[0];
    if (limit > 0 && limit < this.ceiling) {
      pen.fillText("memory_limit", margin.left + 4, this.paintLevel(pen, limit, "fatal") + 10);
    }
  }

  private paintLine(pen: CanvasRenderingContext2D, line: HeapLine): void {
    const places = line.points.map((point) => this.position(point));
    const alone = this.lines.length === 1 || line === this.hovered;
    pen.globalAlpha = alone ? 1 : this.hovered ? 0.2 : 0.6;
    pen.lineWidth = alone ? 2 : 1.25;
    pen.strokeStyle = pen.fillStyle = token("accent");
    pen.beginPath();
    places.forEach((place) => pen.lineTo(...place));
    pen.stroke();
    for (const [x, y] of places.length < 30 ? places : []) {
      pen.beginPath();
      pen.arc(x, y, 2.5, 0, 2 * Math.PI);
      pen.fill();
    }
    pen.globalAlpha = 1;
  }

  private paint(): void {
    if (!this.scene || this.lines.length === 0 || this.canvas.clientWidth === 0) {
      return;
    }
    const pen = beginPainting(this.canvas);
    const width = this.canvas.clientWidth - margin.left;
    const floor = this.canvas.clientHeight - margin.bottom;
    const { report, selection } = this.scene;
    this.paintScale(pen);
    paintAxis(pen, bucketTicks(report.data, selection.from, selection.to, width), margin.left, width, floor);
    this.lines.forEach((line) => this.paintLine(pen, line));
    pen.fillStyle = token("fatal");
    for (const { bucket } of deathsIn(this.scene)) {
      pen.fillRect(this.position({ bucket, bytes: 0 })[0], margin.top, 1.5, floor - margin.top);
    }
  }
}
