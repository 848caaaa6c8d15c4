import { remembering } from "../data/remember";
import type {
  Code,
  Layer,
  Memory,
  Operations,
  Overview,
  ReportSource,
  ReportType,
  RequestInfo,
  Selection,
  Sums,
  Timeline,
} from "../data/source";
import { weigh, type Weights } from "../model/calls";
import { rangeWithin, type Store } from "../state";
import { amount, percent } from "../ui/format";

/** What the reader has chosen. It is known before any answer. */
export interface Setting {
  store: Store;
  overview: Overview;
  type: ReportType;
  selection: Selection;
}

/** The source's answers for one state. Views draw this, and ask nothing themselves. */
export interface Scene extends Setting {
  sums: Sums;
  /** On the Overview, the part of the selection's wall time that was on the CPU. */
  cpu?: Sums;
  layers: Layer[];
  operations: Operations;
  /** Of the open request if there is one, else of the selection. */
  weights: Weights;
  /** The selected function among those of `weights`, or 0. */
  fn: number;
  code: Code;
  requests?: RequestInfo[];
  timeline?: Timeline;
  memory?: Memory;
}

export function typeOf({ types }: Overview, wanted: string): ReportType {
  return types.find(({ id }) => id === wanted) ?? types[0];
}

export function settingOf(store: Store, overview: Overview): Setting {
  const { type, time, labels } = store.state;
  const [from, to] = rangeWithin(time, overview.bucketCount);
  return { store, overview, type: typeOf(overview, type || overview.type), selection: { from, to, labels } };
}

/** An amount, and its share of the selection. */
export function costText({ type, weights }: Scene, value: number): string {
  return `${amount(value, type.unit)} · ${percent(value, weights.sum)}`;
}

/** Whether less than the whole report is selected. */
export function isFiltered({ overview, selection }: Setting): boolean {
  return selection.labels.length > 0 || selection.to - selection.from < overview.bucketCount;
}

/** The same, but for the filters that a server made the report with. */
export function isPartOfReport(setting: Setting): boolean {
  const labels = setting.selection.labels.filter((label) => !setting.store.isServed(label));
  return isFiltered({ ...setting, selection: { ...setting.selection, labels } });
}

/** Returns a function that asks, all at once, for what a view needs and has not been given yet. */
export function sceneLoader(source: ReportSource): (setting: Setting, view: string) => Promise<Scene> {
  const ask = {
    sums: remembering(source.sums.bind(source)),
    cpu: remembering(source.sums.bind(source)),
    overTime: remembering(source.overTime.bind(source)),
    operations: remembering(source.operations.bind(source)),
    code: remembering(source.code.bind(source)),
    requests: remembering(source.requests.bind(source)),
    timeline: remembering(source.timeline.bind(source)),
    memory: remembering(source.memory.bind(source)),
  };
  return async (setting, view) => {
    const { store, overview, type, selection } = setting;
    const { fn, request, heap } = store.state;
    const [sums, cpu, layers, operations, code, requests, timeline, memory] = await Promise.all([
      ask.sums(type.id, selection),
      view === "overview" && type.id === "wall" ? ask.cpu("cpu", selection) : undefined,
      ask.overTime(type.id, selection.labels),
      ask.operations(selection),
      fn !== "" && overview.hasCode ? ask.code(fn) : ("absent" as const),
      view === "requests" && request === "" ? ask.requests(selection) : undefined,
      view === "requests" && request !== "" ? ask.timeline(request) : undefined,
      view === "memory" ? ask.memory(selection, heap) : undefined,
    ]);
    const weights = weigh(timeline ?? sums);
    return {
      ...setting,
      sums,
      cpu,
      layers,
      operations,
      weights,
      fn: weights.tree.find(fn),
      code,
      requests,
      timeline,
      memory,
    };
  };
}
