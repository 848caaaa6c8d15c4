import type { Deploy, Layer, SampleType } from "../data/source";
import { noRequest, type Range, rangeWithin, type Store } from "../state";
import { beginPainting, paintAxis, repainter } from "../ui/canvas";
import { el, refill } from "../ui/dom";
import { amount, clock, timeStep } from "../ui/format";
import { token } from "../ui/theme";
import { bucketTicks, bucketTime, clockTicks } from "../ui/ticks";
import { hideTooltip, showTooltip } from "../ui/tooltip";
import { deployMarks } from "./deploy-marks";
import type { Scene } from "./scene";

const axisHeight = 16;
const seriesLooks: Partial<Record<string, [colour: string, label: string]>> = {
  cpu: ["cpu", "CPU"],
  sleep: ["wait", "Asleep or blocked"],
  queue: ["queue", "Waiting for a CPU"],
  heap: ["cpu", "Heap in use"],
};

export function seriesLook(name: string, type: SampleType): [colour: string, label: string] {
  return seriesLooks[name] ?? ["cpu", type.label];
}

/** A live page's strip is of the range that was asked for, which its data may not fill. Times are Unix milliseconds. */
export interface StripWindow {
  range: () => Range;
  narrow: (range: Range) => void;
  deploys: () => Deploy[];
  explain: (deploy: Deploy) => void;
}

/** Equal steps along the strip, in shares of its width. They may reach beyond its ends. */
interface Grid {
  first: number;
  size: number;
  count: number;
}

/** A window selects in about so many steps, of a size that reads well on a clock. */
const windowSteps = 400;

/** The bars to draw. Buckets that share a pixel become one, with their mean, and even an instant is a pixel wide. */
function columnsOf(
  layers: Layer[],
  count: number,
  x: (bucket: number) => number,
): { left: number; right: number; values: number[] }[] {
  const columns = [];
  for (let from = 0, to = 1; to <= count; to++) {
    if (x(to) > x(from) || to === count) {
      const values = layers.map(([, sums]) => sums.subarray(from, to).reduce((a, b) => a + b, 0) / (to - from));
      columns.push({ left: Math.min(x(from), x(to) - 1 / devicePixelRatio), right: x(to), values });
      from = to;
    }
  }
  return columns;
}

/** The whole report as bars over time. Dragging over it selects what all other views show, or narrows a window. */
export class TimeStrip {
  private readonly canvas = el("canvas", {
    class: "strip",
    tabindex: 0,
    role: "application",
    "aria-label": "Time strip",
    "aria-description": "Drag to select. Left and right move the selection; with Shift they resize it.",
  });
  private readonly marks = el("ol", { class: "marks", "aria-label": "Deploys" });
  readonly element = el("div", "timeline", this.marks, this.canvas);
  private readonly repaint: () => void;
  private shown?: Pick<Scene, "overview" | "type" | "layers"> & { range: Range; deploys: Deploy[] };
  private drag?: { anchor: number; moves?: Range; moved: boolean };
  /** In a window: the steps that are being chosen, or that are chosen and not yet shown. */
  private choice?: { steps: Range; made: boolean };

  constructor(
    private readonly store: Store,
    private readonly window?: StripWindow,
  ) {
    this.repaint = repainter(this.canvas, () => this.paint());
    this.canvas.addEventListener("pointerdown", (event) => this.press(event));
    this.canvas.addEventListener("pointermove", (event) => this.move(event));
    this.canvas.addEventListener("lostpointercapture", () => this.release());
    this.canvas.addEventListener("pointerleave", hideTooltip);
    this.canvas.addEventListener("keydown", (event) => this.onKey(event));
    this.canvas.addEventListener("blur", () => this.dropChoice());
    // The selection follows the pointer without waiting for an answer.
    store.watch(this.repaint);
  }

  get isChoosing(): boolean {
    return this.choice?.made === false;
  }

  focus(): void {
    this.canvas.focus();
  }

  update({ overview, type, layers }: Scene): void {
    const { start, bucketCount, bucketWidth } = overview;
    const range = this.window?.range() ?? [start, start + (bucketCount * bucketWidth) / 1e6];
    const deploys = (this.window?.deploys() ?? overview.deploys).filter(
      ({ time }) => time >= range[0] && time <= range[1],
    );
    if (overview !== this.shown?.overview) {
      this.choice = undefined;
    }
    if (JSON.stringify([range, deploys]) !== JSON.stringify([this.shown?.range, this.shown?.deploys])) {
      refill(this.marks, ...deployMarks(deploys, range, this.window?.explain));
    }
    this.shown = { overview, type, layers, range, deploys };
    this.repaint();
  }

  private get range(): Range {
    return this.shown?.range ?? [0, 1];
  }

  private gridOf(start: number, step: number, count: number): Grid {
    const [from, to] = this.range;
    return { first: (start - from) / (to - from), size: step / (to - from), count };
  }

  private get bars(): Grid {
    const { start = 0, bucketWidth = 1, bucketCount = 1 } = this.shown?.overview ?? {};
    return this.window
      ? this.gridOf(start, bucketWidth / 1e6, bucketCount)
      : { first: 0, size: 1 / bucketCount, count: bucketCount };
  }

  /** A window's steps, in milliseconds. */
  private get rounding(): { start: number; step: number } {
    const [from, to] = this.range;
    const step = Math.max(1, timeStep(((to - from) * 1e6) / windowSteps) / 1e6);
    return { start: Math.floor(from / step) * step, step };
  }

  private get steps(): Grid {
    if (!this.window) {
      return this.bars;
    }
    const { start, step } = this.rounding;
    return this.gridOf(start, step, Math.ceil((this.range[1] - start) / step));
  }

  private get selectedBars(): Range | undefined {
    const { count } = this.bars;
    const [from, to] = rangeWithin(this.store.state.time, count);
    return to - from < count ? [from, to] : undefined;
  }

  private get selected(): Range | undefined {
    return this.window ? this.choice?.steps : this.selectedBars;
  }

  private indexAt({ first, size }: Grid, { offsetX }: PointerEvent): number {
    return Math.floor((offsetX / this.canvas.clientWidth - first) / size);
  }

  private stepAt(event: PointerEvent): number {
    return Math.max(0, Math.min(this.steps.count - 1, this.indexAt(this.steps, event)));
  }

  private shifted([from, to]: Range, by: number): Range {
    const step = Math.max(-from, Math.min(this.steps.count - to, by));
    return [from + step, to + step];
  }

  private around(step: number): Range | undefined {
    const range = this.selected;
    return range && step >= range[0] && step < range[1] ? range : undefined;
  }

  private choose(steps: Range): void {
    this.choice = { steps, made: false };
    this.repaint();
  }

  private dropChoice(): void {
    this.choice = undefined;
    this.repaint();
  }

  private narrow(): void {
    if (this.choice) {
      const { start, step } = this.rounding;
      const [from, to] = this.choice.steps;
      this.choice.made = true;
      this.window?.narrow([start + from * step, start + to * step]);
    }
  }

  private press(event: PointerEvent): void {
    if (event.button === 0) {
      const anchor = this.stepAt(event);
      this.drag = { anchor, moves: this.around(anchor), moved: false };
      this.canvas.setPointerCapture(event.pointerId);
    }
  }

  private move(event: PointerEvent): void {
    const step = this.stepAt(event);
    const { drag } = this;
    if (!drag) {
      this.canvas.style.cursor = this.around(step) ? "grab" : "";
      showTooltip(event.clientX, event.clientY, this.describe(this.window ? this.indexAt(this.bars, event) : step));
    } else if (drag.moved || step !== drag.anchor) {
      hideTooltip();
      drag.moved = true;
      const time: Range = drag.moves
        ? this.shifted(drag.moves, step - drag.anchor)
        : [Math.min(step, drag.anchor), Math.max(step, drag.anchor) + 1];
      if (this.window) {
        this.choose(time);
      } else if (time.join() !== this.store.state.time.join()) {
        this.store.preview({ time, ...noRequest });
      }
    }
  }

  /** A click selects one bar, or ends the selection. It leaves a window's range alone. */
  private release(): void {
    if (!this.drag) {
      return;
    }
    const { anchor, moved } = this.drag;
    this.drag = undefined;
    if (!this.window) {
      this.store.go(moved ? {} : { time: this.selected ? [] : [anchor, anchor + 1], ...noRequest });
    } else if (moved) {
      this.narrow();
    } else {
      this.dropChoice();
    }
  }

  private onKey(event: KeyboardEvent): void {
    if (this.isChoosing && event.key === "Enter") {
      this.narrow();
    } else if (this.isChoosing && event.key === "Escape") {
      event.stopPropagation();
      this.drag = undefined;
      this.dropChoice();
    }
    const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (direction === undefined || event.altKey) {
      return;
    }
    event.preventDefault();
    const { count } = this.steps;
    const step = Math.ceil(count / 40);
    const range = this.selected;
    const time: Range = !range
      ? this.shifted([0, Math.min(4 * step, count)], direction < 0 ? count : 0)
      : event.shiftKey
        ? [range[0], Math.min(count, Math.max(range[0] + 1, range[1] + direction * step))]
        : this.shifted(range, direction * step);
    if (this.window) {
      this.choose(time);
    } else {
      this.store.go({ time, ...noRequest }, "strip");
    }
  }

  private describe(bucket: number): string[] {
    const advice = this.window ? "Drag to narrow the range" : "Drag to select";
    if (!this.shown || bucket < 0 || bucket >= this.bars.count) {
      return ["No data", advice];
    }
    const { overview, type, layers } = this.shown;
    const [from, to] = this.range;
    const timeOf = (at: number): string =>
      this.window
        ? clock(overview.start + (at * overview.bucketWidth) / 1e6, (to - from) * 1e6)
        : bucketTime(overview, at);
    const lines = layers.map(([name, sums]) => `${seriesLook(name, type)[1]}: ${amount(sums[bucket], type.unit)}`);
    return [`${timeOf(bucket)} to ${timeOf(bucket + 1)}`, ...lines, advice];
  }

  private paint(): void {
    if (!this.shown) {
      return;
    }
    const { overview, type, layers, range, deploys } = this.shown;
    const { bars } = this;
    const pen = beginPainting(this.canvas);
    const width = this.canvas.clientWidth;
    const floor = this.canvas.clientHeight - axisHeight;
    const x = ({ first, size }: Grid, at: number): number =>
      Math.round((first + at * size) * width * devicePixelRatio) / devicePixelRatio;
    const columns = columnsOf(layers, bars.count, (bucket) => x(bars, bucket));
    const scale = (floor - 4) / Math.max(...columns.map(({ values }) => values.reduce((a, b) => a + b, 0)), 1e-9);
    const gap = bars.size * width >= 4 && !type.level ? 1 : 0;
    const marked = this.choice?.steps.map((at) => x(this.steps, at)) ?? this.selectedBars?.map((at) => x(bars, at));
    const [from, to] = marked ?? [-Infinity, Infinity];

    if (marked) {
      pen.fillStyle = token("accent-soft");
      pen.fillRect(from, 0, to - from, floor);
    }
    for (const { left, right, values } of columns) {
      pen.globalAlpha = right > from && left < to ? 1 : 0.3;
      let top = floor;
      values.forEach((value, layer) => {
        const height = value > 0 ? Math.max(1, value * scale) : 0;
        top -= height;
        pen.fillStyle = token(seriesLook(layers[layer][0], type)[0]);
        pen.fillRect(left, top, right - left - gap, height);
      });
    }
    pen.globalAlpha = 1;
    pen.fillStyle = token("muted");
    for (const { time } of deploys) {
      pen.fillRect(Math.min(width - 1, Math.round(((time - range[0]) / (range[1] - range[0])) * width)), 0, 1, floor);
    }
    if (marked) {
      pen.fillStyle = token("accent");
      pen.fillRect(from, 0, 2, floor);
      pen.fillRect(to - 2, 0, 2, floor);
    }
    pen.fillStyle = token("line-strong");
    pen.fillRect(0, floor, width, 1);
    const ticks = this.window ? clockTicks(...range, width) : bucketTicks(overview, 0, bars.count, width);
    paintAxis(pen, ticks, 0, width, floor);
  }
}
