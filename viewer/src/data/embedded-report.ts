import { isGauge, sampleType, sampleTypes } from "../model/types";
import { type Columns, type ListedRequest, readStacks, type ReportPayload } from "./payload";
import { GaugeSeries, type Mask, selects, Series } from "./series";
import type {
  Code,
  HeapLine,
  Label,
  Layer,
  Memory,
  Overview,
  Profile,
  ReportSource,
  RequestInfo,
  Selection,
  Slice,
  Stacks,
  Sums,
  Timeline,
} from "./source";

/** Answers questions about any selection from the payload in the page. */
export class EmbeddedReport implements ReportSource {
  readonly mode = "report";
  private readonly stacks: Stacks;
  private readonly series = new Map<string, Series>();
  /** For a series whose stacks were resampled: the same without stacks, and so without that noise. */
  private readonly exact = new Map<string, Series>();
  private readonly requestCounts: Series;
  private readonly listed: (ListedRequest & RequestInfo)[];

  constructor(
    private readonly data: ReportPayload,
    private readonly columns: Columns,
  ) {
    this.stacks = readStacks(data, columns);
    for (const type of sampleTypes.filter(({ id }) => id in data.quanta)) {
      this.series.set(type.id, new (isGauge(type) ? GaugeSeries : Series)(columns, type.id, data.quanta[type.id]));
      const sum = `${type.id}.sum`;
      if (sum in data.quanta) {
        this.exact.set(type.id, new Series(columns, sum, data.quanta[sum]));
      }
    }
    this.requestCounts = new Series(columns, "requests", data.quanta.requests);
    // In microseconds. Threads of one process may start requests at once, hence the duration.
    this.listed = data.requests.map((request) => ({
      ...request,
      id: [request.pid, data.start * 1000 + Math.floor(request.start / 1000), Math.floor(request.duration / 1000)].join(
        "-",
      ),
    }));
  }

  overview(): Promise<Overview> {
    const { title, type, start, bucketWidth, bucketCount, processes, requestCount, samples } = this.data;
    const { facts, warnings, coarsened, heaps, sources } = this.data;
    const types = sampleTypes.filter(({ series }) => series.some((name) => this.series.get(name)?.isEmpty === false));
    return Promise.resolve({
      title,
      type,
      start,
      bucketWidth,
      bucketCount,
      processes,
      requestCount,
      samples,
      facts,
      warnings,
      coarsened,
      types: types.map(({ id }) => id),
      listedRequests: this.listed.length,
      labels: this.byLabel(this.byContext("wall", this.always([]))).map(([label]) => label),
      hasHeaps: heaps.length > 0,
      hasCode: sources !== undefined,
    });
  }

  sums(type: string, selection: Selection): Promise<Sums> {
    const mask = this.mask(selection);
    const byContext = this.byContext(type, mask);
    return Promise.resolve({
      ...this.profile(type, mask),
      total: byContext.reduce((total, part) => total + part, 0),
      requestCount: this.requestCounts.total(mask),
      byLabel: this.byLabel(byContext),
    });
  }

  overTime(id: string, labels: Label[]): Promise<Layer[]> {
    const type = sampleType(id);
    const mask = this.always(labels);
    const layer = (name: string): Layer => {
      const sums = new Float64Array(this.data.bucketCount);
      this.exactOf(name)?.add(mask, "slot", sums);
      return [name, sums];
    };
    return Promise.resolve(isGauge(type) ? [["heap", this.heapInUse(mask)]] : type.series.map(layer));
  }

  requests(selection: Selection): Promise<RequestInfo[]> {
    const { from, to, contexts } = this.mask(selection);
    const width = this.data.bucketWidth;
    return Promise.resolve(
      this.listed.filter(
        ({ start, duration, context }) =>
          contexts[context] === 1 && start < to * width && start + Math.max(duration, 1) > from * width,
      ),
    );
  }

  timeline(id: string): Promise<Timeline | undefined> {
    const { stacks } = this;
    const request = this.listed.find((listed) => listed.id === id);
    if (!request) {
      return Promise.resolve(undefined);
    }
    const slices = this.slices(request);
    const values = new Float64Array(stacks.parent.length);
    for (const { start, end, stack } of slices) {
      values[stack] += end - start;
    }
    return Promise.resolve({ request, slices, stacks, values });
  }

  memory(selection: Selection): Promise<Memory> {
    const mask = this.mask(selection);
    const { functions, fn } = this.stacks;
    return Promise.resolve({
      heaps: this.heapLines(mask),
      deaths: this.data.deaths
        .filter(({ bucket, context }) => selects(mask, bucket, context))
        .map(({ bucket, pid, bytes, stack }) => ({
          bucket,
          pid,
          bytes,
          fn: stack > 0 ? functions[fn[stack]].name : "",
        })),
      live: this.profile("heap", mask),
    });
  }

  code(fn: string): Promise<Code> {
    const { sources, functions } = this.data;
    return Promise.resolve(sources?.[functions.findIndex(({ name }, id) => id > 0 && name === fn)] ?? "absent");
  }

  private mask({ from, to, labels }: Selection): Mask {
    const contexts = Uint8Array.from(this.data.contexts, (context) =>
      Number(labels.every(([key, value]) => context.some(([k, v]) => k === key && v === value))),
    );
    return { from, to, contexts };
  }

  private always(labels: Label[]): Mask {
    return this.mask({ from: 0, to: this.data.bucketCount, labels });
  }

  private exactOf(name: string): Series | undefined {
    return this.exact.get(name) ?? this.series.get(name);
  }

  private byContext(type: string, mask: Mask): Float64Array {
    const sums = new Float64Array(this.data.contexts.length);
    for (const name of sampleType(type).series) {
      this.exactOf(name)?.add(mask, "context", sums);
    }
    return sums;
  }

  private byLabel(byContext: Float64Array): Sums["byLabel"] {
    const keys = new Map<string, Map<string, number>>();
    this.data.contexts.forEach((labels, context) => {
      for (const [key, value] of labels) {
        const values = keys.get(key) ?? new Map<string, number>();
        keys.set(key, values.set(value, (values.get(value) ?? 0) + byContext[context]));
      }
    });
    return [...keys].flatMap(([key, values]) =>
      [...values].sort((a, b) => b[1] - a[1]).map(([value, part]): [Label, number] => [[key, value], part]),
    );
  }

  private profile(type: string, mask: Mask): Profile {
    const values = new Float64Array(this.stacks.parent.length);
    for (const name of sampleType(type).series) {
      const series = this.series.get(name);
      // Resampled stacks say where, and the exact sums say how much.
      const exact = this.exact.get(name);
      series?.add(mask, "stack", values, exact ? exact.total(mask) / series.total(mask) : 1);
    }
    return { stacks: this.stacks, values };
  }

  private heapInUse(mask: Mask): Float64Array {
    const sums = new Float64Array(this.data.bucketCount);
    for (const { points } of this.heapLines(mask)) {
      points.forEach(({ bucket, bytes }, i) => {
        const until = points.at(i + 1)?.bucket ?? bucket + 1;
        for (let at = bucket; at < until; at++) {
          sums[at] += bytes;
        }
      });
    }
    return sums;
  }

  private heapLines(mask: Mask): HeapLine[] {
    const numbers = this.columns.get("usage.points");
    let at = 0;
    const lines = this.data.heaps.map(({ pid, limit, pointCount }, rank): HeapLine => {
      const points = [];
      for (let i = 0; i < pointCount; i++, at += 3) {
        if (selects(mask, numbers[at], numbers[at + 1])) {
          points.push({ bucket: numbers[at], bytes: numbers[at + 2] });
        }
      }
      return { pid, rank, limit, points };
    });
    return lines.filter(({ points }) => points.length > 0);
  }

  private slices({ firstSlice, sliceCount }: ListedRequest): Slice[] {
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
