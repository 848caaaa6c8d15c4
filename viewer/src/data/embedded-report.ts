import { EmbeddedMemory } from "./embedded-memory";
import { EmbeddedOperations } from "./embedded-operations";
import { type Columns, type ListedRequest, readStacks, readUnit, type ReportPayload } from "./payload";
import { GaugeSeries, type Mask, Series } from "./series";
import type {
  Code,
  Label,
  Layer,
  Memory,
  Operations,
  Overview,
  Profile,
  ReportSource,
  ReportType,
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
  /** For counted series whose stacks were resampled: the same without time, which is exact for all of it. */
  private readonly timeless = new Map<string, Series>();
  private readonly requestCounts: Series;
  /** Those of the processes that recorded operations. */
  private readonly probedCounts: Series;
  private readonly listed: (ListedRequest & RequestInfo)[];
  private readonly types: ReportType[];
  private readonly heaps: EmbeddedMemory;
  private readonly calls: EmbeddedOperations;

  constructor(
    private readonly data: ReportPayload,
    private readonly columns: Columns,
  ) {
    this.stacks = readStacks(data, columns);
    for (const { series, level } of data.types) {
      for (const name of series.filter((name) => !this.series.has(name))) {
        this.series.set(name, new (level ? GaugeSeries : Series)(columns, name, data.quanta[name]));
        for (const [variant, to] of [
          [`${name}.sum`, this.exact],
          [`${name}.timeless`, this.timeless],
        ] as const) {
          if (variant in data.quanta) {
            to.set(name, new Series(columns, variant, data.quanta[variant]));
          }
        }
      }
    }
    this.types = data.types.map((type) => ({
      ...type,
      unit: readUnit(type),
      present: type.series.some((name) => this.series.get(name)?.isEmpty === false),
    }));
    this.heaps = new EmbeddedMemory(data, columns, this.stacks);
    this.calls = new EmbeddedOperations(data, columns, this.stacks);
    this.requestCounts = new Series(columns, "requests", data.quanta.requests);
    this.probedCounts = new Series(columns, "requests.probed", data.quanta["requests.probed"]);
    // The start, in microseconds, tells processes with one pid apart.
    this.listed = data.requests.map((request) => ({
      ...request,
      id: [request.pid, request.number, data.start * 1000 + Math.floor(request.start / 1000)].join("-"),
    }));
  }

  overview(): Promise<Overview> {
    const { title, type, filters, start, bucketWidth, bucketCount, processes, requestCount, jobCount } = this.data;
    const { scriptCount, facts, coarsened, growth, deathCount, hasEvents, hasAllOperations, sources } = this.data;
    const { command, keepers, hasPlugins, diagnosis, endpoints, latencyBounds } = this.data;
    return Promise.resolve({
      ...{ title, type, filters, start, bucketWidth, bucketCount, processes, requestCount, jobCount },
      ...{ scriptCount, facts, coarsened, growth, deathCount, hasEvents, hasAllOperations },
      ...{ command, keepers, hasPlugins, diagnosis, endpoints, latencyBounds },
      types: this.types,
      deploys: this.data.deploys ?? [],
      listedRequests: this.listed.length,
      labels: this.byLabel(this.byContext(this.types[0].id, this.always([]))).map(([label]) => label),
      heaps: this.heaps.heaps,
      hasCode: sources !== undefined,
    });
  }

  sums(type: string, selection: Selection): Promise<Sums> {
    const mask = this.mask(selection);
    const byContext = this.byContext(type, mask);
    const total = byContext.reduce((total, part) => total + part, 0);
    const isForeign = (label: Label): boolean => this.byContext(type, this.always([label])).every((part) => part === 0);
    return Promise.resolve({
      ...this.profile(type, mask),
      total,
      requestCount:
        this.type(type).probe === "operations"
          ? this.probedCounts.total(this.requestMask(selection))
          : this.requestCounts.total(mask),
      byLabel: this.byLabel(byContext),
      foreignLabel: total === 0 ? selection.labels.find(isForeign) : undefined,
    });
  }

  overTime(id: string, labels: Label[]): Promise<Layer[]> {
    const type = this.type(id);
    const mask = this.always(labels);
    const layer = (name: string): Layer => {
      const sums = new Float64Array(this.data.bucketCount);
      this.exactOf(name)?.add(mask, "slot", sums);
      return [name, sums];
    };
    return Promise.resolve(type.level ? [["heap", this.heaps.inUse(mask)]] : type.series.map(layer));
  }

  operations(selection: Selection): Promise<Operations> {
    const { costs, queries, estimated } = this.calls.select(this.mask(selection));
    const requests = new Float64Array(queries.length);
    this.probedCounts.add(this.requestMask(selection), "context", requests);
    const byEndpoint = (byContext: Float64Array): [string, number][] =>
      this.byLabel(byContext).flatMap(([[key, value], part]) =>
        key === "endpoint" && part > 0 ? [[value, part]] : [],
      );
    const counts = new Map(byEndpoint(queries));
    return Promise.resolve({
      costs,
      estimated,
      requestCount: requests.reduce((total, count) => total + count, 0),
      queries: byEndpoint(requests).map(([endpoint, count]) => [endpoint, (counts.get(endpoint) ?? 0) / count]),
    });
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
    return Promise.resolve({ request, slices, stacks, values, ...this.calls.of(request) });
  }

  memory(selection: Selection, heap: string): Promise<Memory> {
    return Promise.resolve(this.heaps.select(this.mask(selection), heap));
  }

  code(fn: string): Promise<Code> {
    const { sources, functions } = this.data;
    return Promise.resolve(sources?.[functions.findIndex(({ name }, id) => id > 0 && name === fn)] ?? "absent");
  }

  private type(wanted: string): ReportType {
    return this.types.find(({ id }) => id === wanted) ?? this.types[0];
  }

  private mask({ from, to, labels }: Selection): Mask {
    // As in --label, an empty value stands for a key that is absent.
    const contexts = Uint8Array.from(this.data.contexts, (context) =>
      Number(labels.every(([key, value]) => (context.find(([other]) => other === key)?.[1] ?? "") === value)),
    );
    return { from, to, contexts };
  }

  /** A kind chooses among a request's calls, and not among requests. */
  private requestMask(selection: Selection): Mask {
    const labels = selection.labels.filter(([key]) => key !== "operation.kind" && key !== "io.kind");
    return this.mask({ ...selection, labels });
  }

  private always(labels: Label[]): Mask {
    return this.mask({ from: 0, to: this.data.bucketCount, labels });
  }

  private exactOf(name: string): Series | undefined {
    return this.exact.get(name) ?? this.series.get(name);
  }

  private byContext(type: string, mask: Mask): Float64Array {
    const sums = new Float64Array(this.data.contexts.length);
    for (const name of this.type(type).series) {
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
    for (const name of this.type(type).series) {
      const always = mask.from === 0 && mask.to === this.data.bucketCount;
      const series = (always ? this.timeless.get(name) : undefined) ?? this.series.get(name);
      // Resampled stacks say where, and the exact sums say how much.
      const exact = this.exact.get(name);
      series?.add(mask, "stack", values, exact ? exact.total(mask) / series.total(mask) : 1);
    }
    return { stacks: this.stacks, values };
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
