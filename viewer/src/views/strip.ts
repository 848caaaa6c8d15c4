import type { Layer, Overview, SampleType } from "../data/source";
import { noRequest, type Range, rangeWithin, type Store } from "../state";
import { beginPainting, paintAxis, repainter } from "../ui/canvas";
import { el } from "../ui/dom";
import { amount } from "../ui/format";
import { token } from "../ui/theme";
import { bucketTicks, bucketTime } from "../ui/ticks";
import { hideTooltip, showTooltip } from "../ui/tooltip";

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

/** The whole recording as bars over time. Dragging over it selects what all other views show. */
export class TimeStrip {
  readonly element = el("canvas", {
    class: "strip",
    tabindex: 0,
    role: "application",
    "aria-label": "Time strip",
    "aria-description": "Drag to select. Left and right move the selection; with Shift they resize it.",
  });
  private readonly repaint: () => void;
  private type?: SampleType;
  private layers: Layer[] = [];
  private drag?: { anchor: number; moves?: Range; moved: boolean };

  constructor(
    private readonly store: Store,
    private readonly overview: Overview,
  ) {
    this.repaint = repainter(this.element, () => this.paint());
    this.element.addEventListener("pointerdown", (event) => this.press(event));
    this.element.addEventListener("pointermove", (event) => this.move(event));
    this.element.addEventListener("lostpointercapture", () => this.release());
    this.element.addEventListener("pointerleave", hideTooltip);
    this.element.addEventListener("keydown", (event) => this.onKey(event));
    // The selection follows the pointer without waiting for an answer.
    store.watch(this.repaint);
  }

  update(type: SampleType, layers: Layer[]): void {
    this.type = type;
    this.layers = layers;
    this.repaint();
  }

  private get count(): number {
    return this.overview.bucketCount;
  }

  private get selected(): Range | undefined {
    const [from, to] = rangeWithin(this.store.state.time, this.count);
    return to - from < this.count ? [from, to] : undefined;
  }

  private bucketAt({ offsetX }: PointerEvent): number {
    return Math.max(0, Math.min(this.count - 1, Math.floor((offsetX / this.element.clientWidth) * this.count)));
  }

  private shifted([from, to]: Range, by: number): Range {
    const step = Math.max(-from, Math.min(this.count - to, by));
    return [from + step, to + step];
  }

  private around(bucket: number): Range | undefined {
    const range = this.selected;
    return range && bucket >= range[0] && bucket < range[1] ? range : undefined;
  }

  private press(event: PointerEvent): void {
    if (event.button === 0) {
      const anchor = this.bucketAt(event);
      this.drag = { anchor, moves: this.around(anchor), moved: false };
      this.element.setPointerCapture(event.pointerId);
    }
  }

  private move(event: PointerEvent): void {
    const bucket = this.bucketAt(event);
    const { drag } = this;
    if (!drag) {
      this.element.style.cursor = this.around(bucket) ? "grab" : "";
      showTooltip(event.clientX, event.clientY, this.describe(bucket));
    } else if (drag.moved || bucket !== drag.anchor) {
      hideTooltip();
      drag.moved = true;
      const time = drag.moves
        ? this.shifted(drag.moves, bucket - drag.anchor)
        : [Math.min(bucket, drag.anchor), Math.max(bucket, drag.anchor) + 1];
      if (time.join() !== this.store.state.time.join()) {
        this.store.preview({ time, ...noRequest });
      }
    }
  }

  /** A click selects one bar, or ends the selection. */
  private release(): void {
    if (this.drag) {
      const { anchor, moved } = this.drag;
      this.drag = undefined;
      this.store.go(moved ? {} : { time: this.selected ? [] : [anchor, anchor + 1], ...noRequest });
    }
  }

  private onKey(event: KeyboardEvent): void {
    const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (direction === undefined || event.altKey) {
      return;
    }
    event.preventDefault();
    const step = Math.ceil(this.count / 40);
    const range = this.selected;
    const time = !range
      ? this.shifted([0, Math.min(4 * step, this.count)], direction < 0 ? this.count : 0)
      : event.shiftKey
        ? [range[0], Math.max(range[0] + 1, range[1] + direction * step)]
        : this.shifted(range, direction * step);
    this.store.go({ time, ...noRequest }, "strip");
  }

  private describe(bucket: number): string[] {
    const { overview, type } = this;
    const lines = type
      ? this.layers.map(([name, sums]) => `${seriesLook(name, type)[1]}: ${amount(sums[bucket], type.unit)}`)
      : [];
    return [`${bucketTime(overview, bucket)} to ${bucketTime(overview, bucket + 1)}`, ...lines, "Drag to select"];
  }

  private paint(): void {
    if (!this.type) {
      return;
    }
    const pen = beginPainting(this.element);
    const width = this.element.clientWidth;
    const floor = this.element.clientHeight - axisHeight;
    const x = (bucket: number): number =>
      Math.round((bucket / this.count) * width * devicePixelRatio) / devicePixelRatio;
    const { layers } = this;
    const totals = Array.from({ length: this.count }, (_, bucket) =>
      layers.reduce((sum, [, sums]) => sum + sums[bucket], 0),
    );
    const scale = (floor - 4) / Math.max(...totals, 1e-9);
    const gap = width / this.count >= 4 && !this.type.level ? 1 : 0;
    const [from, to] = this.selected ?? [0, this.count];

    if (this.selected) {
      pen.fillStyle = token("accent-soft");
      pen.fillRect(x(from), 0, x(to) - x(from), floor);
    }
    for (let bucket = 0; bucket < this.count; bucket++) {
      pen.globalAlpha = bucket >= from && bucket < to ? 1 : 0.3;
      let top = floor;
      for (const [name, sums] of layers) {
        const height = sums[bucket] > 0 ? Math.max(1, sums[bucket] * scale) : 0;
        top -= height;
        pen.fillStyle = token(seriesLook(name, this.type)[0]);
        pen.fillRect(x(bucket), top, x(bucket + 1) - x(bucket) - gap, height);
      }
    }
    pen.globalAlpha = 1;
    if (this.selected) {
      pen.fillStyle = token("accent");
      pen.fillRect(x(from), 0, 2, floor);
      pen.fillRect(x(to) - 2, 0, 2, floor);
    }
    pen.fillStyle = token("line-strong");
    pen.fillRect(0, floor, width, 1);
    paintAxis(pen, bucketTicks(this.overview, 0, this.count, width), 0, width, floor);
  }
}
