import { CallTree, Weights } from "./calls";
import type { Columns, Label, ReportPayload, RequestInfo } from "./payload";
import { GaugeSeries, type Selection, selects, Series } from "./series";
import { Stacks } from "./stacks";
import { isGauge, type SampleType, sampleTypes } from "./types";

export interface HeapPoint {
  bucket: number;
  bytes: number;
}

export interface HeapLine {
  pid: number;
  limit: number;
  points: HeapPoint[];
}

/** Nanoseconds of a request that one stack stands for. The state is 0 on the CPU, 1 asleep, 2 waiting for a CPU. */
export interface Slice {
  start: number;
  end: number;
  stack: number;
  state: number;
}

/** Answers questions about any selection of a report. */
export class Report {
  readonly stacks: Stacks;
  readonly tree: CallTree;
  private readonly series = new Map<string, Series>();
  /** For a series whose stacks were resampled: the same without stacks, and so without that noise. */
  private readonly sums = new Map<string, Series>();
  private readonly requestCounts: Series;
  private readonly recentWeights = new Map<string, { selection: Selection; weights: Weights }>();

  constructor(
    readonly data: ReportPayload,
    private readonly columns: Columns,
  ) {
    this.stacks = new Stacks(columns);
    this.tree = new CallTree(this.stacks, data.functions.length);
    for (const type of sampleTypes.filter(({ id }) => id in data.quanta)) {
      this.series.set(type.id, new (isGauge(type) ? GaugeSeries : Series)(columns, type.id, data.quanta[type.id]));
      const sum = `${type.id}.sum`;
      if (sum in data.quanta) {
        this.sums.set(type.id, new Series(columns, sum, data.quanta[sum]));
      }
    }
    this.requestCounts = new Series(columns, "requests", data.quanta.requests);
  }

  private seriesOf(type: SampleType): Series[] {
    return type.series.flatMap((name) => this.series.get(name) ?? []);
  }

  private sumOf(name: string): Series | undefined {
    return this.sums.get(name) ?? this.series.get(name);
  }

  /** The selection's total, even if resampling has left it no stack. */
  total(type: SampleType, selection: Selection): number {
    return type.series.reduce((total, name) => total + (this.sumOf(name)?.total(selection) ?? 0), 0);
  }

  has(type: SampleType): boolean {
    return this.seriesOf(type).some((series) => !series.isEmpty);
  }

  /** Marks the contexts that carry all the labels. */
  contextsWith(labels: Label[]): Uint8Array {
    return Uint8Array.from(this.data.contexts, (context) =>
      Number(labels.every(([key, value]) => context.some(([k, v]) => k === key && v === value))),
    );
  }

  /** The values of each label with their part of the selection, the largest first. */
  byLabel(type: SampleType, selection: Selection): Map<string, [value: string, part: number][]> {
    const sums = new Float64Array(this.data.contexts.length);
    for (const name of type.series) {
      this.sumOf(name)?.add(selection, "context", sums);
    }
    const keys = new Map<string, Map<string, number>>();
    this.data.contexts.forEach((labels, context) => {
      for (const [key, value] of labels) {
        const values = keys.get(key) ?? new Map<string, number>();
        keys.set(key, values.set(value, (values.get(value) ?? 0) + sums[context]));
      }
    });
    return new Map([...keys].map(([key, values]) => [key, [...values].sort((a, b) => b[1] - a[1])]));
  }

  weights(type: SampleType, selection: Selection): Weights {
    const recent = this.recentWeights.get(type.id);
    if (recent?.selection === selection) {
      return recent.weights;
    }
    const byStack = new Float64Array(this.stacks.count);
    for (const name of type.series) {
      const series = this.series.get(name);
      // Resampled stacks say where, and the sums say how much.
      const sum = this.sums.get(name);
      series?.add(selection, "stack", byStack, sum ? sum.total(selection) / series.total(selection) : 1);
    }
    const weights = new Weights(this.tree, byStack);
    this.recentWeights.set(type.id, { selection, weights });
    return weights;
  }

  /** How many requests started in the selection. */
  requestCount(selection: Selection): number {
    return this.requestCounts.total(selection);
  }

  /** The type's value in each bucket, by series. For the heap it is the memory in use in all processes. */
  overTime(type: SampleType, contexts: Uint8Array): Map<string, Float64Array> {
    const { bucketCount } = this.data;
    const always = { from: 0, to: bucketCount, contexts };
    if (!isGauge(type)) {
      return new Map(
        type.series.map((name) => {
          const sums = new Float64Array(bucketCount);
          this.sumOf(name)?.add(always, "slot", sums);
          return [name, sums];
        }),
      );
    }
    const sums = new Float64Array(bucketCount);
    for (const { points } of this.heapLines(always)) {
      points.forEach(({ bucket, bytes }, i) => {
        const until = points.at(i + 1)?.bucket ?? bucket + 1;
        for (let at = bucket; at < until; at++) {
          sums[at] += bytes;
        }
      });
    }
    return new Map([["heap", sums]]);
  }

  /** The memory in use in each process that has a snapshot in the selection. */
  heapLines(selection: Selection): HeapLine[] {
    const numbers = this.columns.get("usage.points");
    let at = 0;
    const lines = this.data.heaps.map(({ pid, limit, pointCount }): HeapLine => {
      const points = [];
      for (let i = 0; i < pointCount; i++, at += 3) {
        if (selects(selection, numbers[at], numbers[at + 1])) {
          points.push({ bucket: numbers[at], bytes: numbers[at + 2] });
        }
      }
      return { pid, limit, points };
    });
    return lines.filter(({ points }) => points.length > 0);
  }

  /** The listed requests that overlap the selection, the slowest first. */
  requests({ from, to, contexts }: Selection): RequestInfo[] {
    const width = this.data.bucketWidth;
    return this.data.requests.filter(
      ({ start, duration, context }) =>
        contexts[context] === 1 && start < to * width && start + Math.max(duration, 1) > from * width,
    );
  }

  /** The elapsed time of one request. */
  requestWeights(request: RequestInfo): Weights {
    const byStack = new Float64Array(this.stacks.count);
    for (const { start, end, stack } of this.slices(request)) {
      byStack[stack] += end - start;
    }
    return new Weights(this.tree, byStack);
  }

  slices({ firstSlice, sliceCount }: RequestInfo): Slice[] {
    const numbers = this.columns.get("request.slices");
    let end = 0;
    return Array.from({ length: sliceCount }, (_, i) => {
      const [gap, duration, stack, state] = numbers.subarray(4 * (firstSlice + i));
      const start = end + gap * 1000;
      end = start + duration * 1000;
      return { start, end, stack, state };
    });
  }
}
