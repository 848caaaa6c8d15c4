import type { Latency } from "../data/source";
import { el } from "./dom";
import { amount, counted } from "./format";

const fewestBuckets = 14;
const mostTicks = 4;

/** Draws latency histograms over one logarithmic axis, so that they can be compared. */
export class Histograms {
  /** The buckets [from, to) are drawn. */
  private readonly from: number;
  private readonly to: number;

  constructor(
    private readonly bounds: number[],
    all: Latency[],
  ) {
    const first = Math.min(...all.map(({ first }) => first));
    const end = Math.max(...all.map(({ first, counts }) => first + counts.length));
    const margin = Math.max(1, Math.ceil((fewestBuckets - (end - first)) / 2));
    this.from = Math.max(0, first - margin);
    this.to = Math.min(bounds.length - 1, end + margin);
  }

  /** Marks the powers of ten or, if they are few, also the steps half way between them. */
  axis(): HTMLElement {
    // A label at either end would be cut.
    const inset = Math.ceil((this.to - this.from) / 12);
    const inside = this.bounds.slice(this.from + inset, this.to - inset + 1);
    const decades = inside.filter((bound) => /^10*$/.test(String(bound)));
    const step = Math.ceil(decades.length / mostTicks);
    const steps = inside.filter((bound) => /^[125]0*$/.test(String(bound)));
    const apart = (a: number, b: number): boolean =>
      this.bounds.indexOf(b) - this.bounds.indexOf(a) >= (this.to - this.from) / mostTicks;
    const roomy = steps.every((bound, i) => i === 0 || apart(steps[i - 1], bound))
      ? steps
      : steps.filter((_, i) => i % 2 === 0);
    const ticks = decades.length < 2 ? roomy : decades.filter((_, i) => i % step === 0);
    const labels = ticks.map((bound) =>
      el("span", { style: `left: ${this.place(bound)}` }, amount(bound, "time").replace(/\.0+ /, " ")),
    );
    return el("span", "latency-axis", ...labels);
  }

  draw(latency: Latency): HTMLElement {
    const { first, counts } = latency;
    const most = Math.max(...counts);
    const bars = counts.map((count, i) => {
      const [start, end] = this.bounds.slice(first + i);
      const title = `${amount(start, "time")} to ${amount(end, "time")}: ${counted(count, "request")}`;
      const style = `left: ${this.place(start)}; width: ${100 / (this.to - this.from)}%; --share: ${(100 * count) / most}%`;
      return count > 0 && el("i", { title, style });
    });
    const marks = (["p50", "p95", "p99"] as const).map((id) =>
      el("b", { class: id, title: `${id}: ${amount(latency[id], "time")}`, style: `left: ${this.place(latency[id])}` }),
    );
    const [least, greatest] = [first, first + counts.length].map((bucket) => amount(this.bounds[bucket], "time"));
    return el(
      "span",
      { class: "histogram", role: "img", "aria-label": `From ${least} to ${greatest}` },
      ...bars,
      ...marks,
    );
  }

  private place(duration: number): string {
    const { bounds, from, to } = this;
    const within = Math.min(Math.max(duration, bounds[from]), bounds[to] - 1);
    const bucket = bounds.findIndex((bound) => bound > within) - 1;
    const part = (within - bounds[bucket]) / (bounds[bucket + 1] - bounds[bucket]);
    return `${((100 * (bucket + part - from)) / (to - from)).toFixed(2)}%`;
  }
}
