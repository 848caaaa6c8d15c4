// All that a page may ask about a recording. Questions and answers are plain data, so that they can cross a network.
// Answers may come late and in any order, and pages never change them.

/**
 * An operation is no function, but a leaf under the one that made the call. Its name is "[kind] text".
 * Steps and classes are no code at all, but the parts of a path that keeps memory.
 */
export type Origin = "application" | "vendor" | "built-in" | "engine" | "operation" | "step" | "class";

export interface FunctionInfo {
  /** Identifies the function, in links and between answers. */
  name: string;
  /** Built-in functions and markers have none. */
  file: string;
  line: number;
  origin: Origin;
}

export type Unit = "time" | "bytes" | "count";

export interface SampleType {
  id: string;
  label: string;
  meaning: string;
  unit: Unit;
  /** It is measured by snapshots, which do not add up over time. */
  level: boolean;
  /** Its stacks are paths to values, and not calls. */
  paths: boolean;
}

/** One of the terminal's opening lines. An empty label continues the line before. */
export type Line = [label: string, text: string];

export interface ReportType extends SampleType {
  /** The series that add up to it. */
  series: string[];
  probe: string;
  /** Its probe was on. */
  recorded: boolean;
  /** It has any value. */
  present: boolean;
  overview: Line[];
}

/** A line of code. */
export interface Site {
  function: string | null;
  file: string | null;
  line: number;
}

export interface GrowthSite extends Site {
  builtin: string | null;
  bytes: number;
  growing_array: boolean;
}

/** Heaps that kept growing, as in `heap_growth` of `report --json`. */
export interface Trend {
  /** Bytes per request or per second. */
  rate: number;
  heaps: number;
  bytes: number;
  requests: number;
  duration: number;
  used: number;
  limit: number;
  sites: GrowthSite[];
}

export interface Growth {
  /** How many heaps lived long enough to tell. */
  heaps: number;
  per_request: Trend | null;
  per_second: Trend | null;
}

/** As in `retainers` of `report --json`. */
export interface Keeper {
  path: string;
  /** The same without namespaces. */
  brief: string;
  /** The names of its frames in the flame graph. A row that is no path has none. */
  steps: string[];
  /** It is no keeper, but a part of the rest, such as "[code]". */
  remainder: boolean;
  bytes: number;
  /** As "1,250 Order", or what a remainder is. It may be "". */
  holds: string;
  /** Between each heap's first and last snapshot. */
  growth: number | null;
  /** Per job, or per second if no job ran. */
  rate: number | null;
  /** The rate counts only the jobs of the endpoint. */
  perEndpoint: boolean;
  shared_with: string | null;
  /** That allocated the most, and that allocated nearly all. */
  site: Site | null;
  endpoint: string | null;
}

/** Who keeps the memory of some heaps, at the last snapshot of each. */
export interface Keepers {
  /** The largest first. */
  rows: Keeper[];
  heaps: number;
  bytes: number;
  /** The heaps that have two snapshots, and the jobs and nanoseconds between those. */
  paired: number;
  jobs: number;
  duration: number;
  /** The smallest keepers, if the page had no room for their rows. */
  leftOut: { count: number; bytes: number };
}

/** The heap of a process, or of one of its threads. */
export interface Heap {
  id: string;
  pid: number;
  thread: number;
  growth: Trend | null;
  keepers: Keepers | null;
}

export type Label = [key: string, value: string];

/** The buckets of time [from, to), and the labels that a sample must all have. */
export interface Selection {
  from: number;
  to: number;
  labels: Label[];
}

/**
 * A tree of stacks, with lines. Stack 0 and function 0 are the root, and a parent comes before its children.
 * The numbers mean nothing outside one answer. Answers that share this object share the work of indexing it.
 */
export interface Stacks {
  functions: FunctionInfo[];
  parent: Int32Array;
  fn: Int32Array;
  line: Int32Array;
  /** The names of the kinds of work. The first stands for none. */
  categories: string[];
  category: Int32Array;
  /** For a stack in a category, the stack that asked for that work. */
  asker: Int32Array;
  /** Plugins, packages and the like, starting with the few that have the most time, and the one that each stack is charged to. */
  owners: string[];
  owner: Int32Array;
}

/** One quantity, by the stack that it belongs to. */
export interface Profile {
  stacks: Stacks;
  values: Float64Array;
}

/** As in `findings` of `report --json`. Its site is the line to change. */
export interface Finding extends Site {
  code: string;
  title: string;
  text: string;
  /** At stake, in all. The share is of all time. */
  time: number | null;
  share: number | null;
  bytes: number | null;
  /** Of exceptions, whose time is not measured. */
  count: number | null;
  owner: string | null;
  /** That it is worst in. */
  endpoint: string | null;
  command: string;
  subject?: Pick<Operation, "leaf" | "target">;
}

/** As in `report --json`. */
export interface Diagnosis {
  /** The weightiest first. */
  findings: Finding[];
  /** Sentences on what could not be judged. */
  findings_doubt: string | null;
  /** For an empty list to mean that nothing is wrong. */
  enough_data: boolean;
}

/** Wall time, in parts that add up to it. Where operations were not measured, their time is in the other two. */
export interface Split {
  cpu: number;
  sql: number | null;
  http: number | null;
  rest: number;
}

/** The durations of finished requests. The percentiles are exact, or within 1% where they rest on history. */
export interface Latency {
  /** The bucket of the first count. */
  first: number;
  counts: number[];
  p50: number;
  p95: number;
  p99: number;
}

export interface Endpoint {
  name: string;
  /** For "[other]", how many endpoints it stands for. Else 0. */
  merged: number;
  count: number;
  finished: number;
  failures: number;
  /** It has only command-line runs. */
  script: boolean;
  time: number;
  /** Unknown until a request finishes. */
  latency: Latency | null;
  /** The same, unless samples tell. */
  split: Split | null;
}

/** The moment, in Unix milliseconds, at which a service's `version` changed. */
export interface Deploy {
  time: number;
  service: string;
  env: string;
  from: string;
  to: string;
}

export interface Overview {
  title: string;
  /** The type to open with. */
  type: string;
  types: ReportType[];
  /** The command's options that chose the samples, or "". */
  filters: string;
  /** "sonde report", with those and the inputs. */
  command: string;
  /** Unix milliseconds. */
  start: number;
  /** Nanoseconds. */
  bucketWidth: number;
  bucketCount: number;
  processes: number;
  /** Web requests and jobs. */
  requestCount: number;
  jobCount: number;
  /** Command-line runs. */
  scriptCount: number;
  /** How many of all those have a timeline. */
  listedRequests: number;
  /** Each key's values, the heaviest first. */
  labels: Label[];
  facts: Line[];
  coarsened: string[];
  /** Those that have a curve, the growing ones first. */
  heaps: Heap[];
  growth: Growth;
  keepers: Keepers | null;
  deathCount: number;
  /** The timeline probe was on in some process. */
  hasEvents: boolean;
  /** The operations probe was on in every process. */
  hasAllOperations: boolean;
  hasCode: boolean;
  /** Some code is in a plugin, a theme or the like. */
  hasPlugins: boolean;
  diagnosis: Diagnosis;
  endpoints: Endpoint[];
  /** Where each bucket of a latency histogram starts, and where the last ends. */
  latencyBounds: number[];
  /** The oldest first. */
  deploys: Deploy[];
  /** If a server made this report: what it is of, in words. */
  served?: string;
}

export interface Sums extends Profile {
  /** Exact, even if resampling has left the selection no stack. */
  total: number;
  /** How many requests started in the selection. For the operations probe's types, only where it was on. */
  requestCount: number;
  /** Each key's values, the heaviest first. */
  byLabel: [label: Label, part: number][];
  /** If the total is 0: a selected label that nothing of this type has, at any time. */
  foreignLabel?: Label;
}

/** A value for each bucket of the whole recording. */
export type Layer = [series: string, values: Float64Array];

/** A statement, URL, command, lock or directory, at one target. */
export interface Operation {
  kind: string;
  text: string;
  /** A host and port, or "". */
  target: string;
  /** The text, with the kind or the target where the text alone does not tell. */
  name: string;
  /** The name of its leaves in stacks, which it shares with its namesakes at other targets. */
  leaf: string;
  /** The most calls in one request of the whole report. It is 0 if no request made any, or for "[other]". */
  most: number;
}

/** The time is in nanoseconds. */
export interface Calls {
  count: number;
  time: number;
  errors: number;
}

export interface OperationCost extends Operation, Calls {
  /** The lines that ask for it, the dearest first. */
  sites: (Site & Calls)[];
}

export interface Operations {
  /** The dearest first. */
  costs: OperationCost[];
  /** How many requests started in the selection, in processes that had the probe on. */
  requestCount: number;
  /** SQL calls per request, for each endpoint that has such a request. */
  queries: [endpoint: string, perRequest: number][];
  /** The selection cuts a step in which calls were added up. */
  estimated: boolean;
}

/** Calls of one operation from one line, close on each other. Its ends count from the request's start. */
export interface Run extends Calls {
  start: number;
  end: number;
  operation: Operation;
  site: Site;
}

/** Times are in nanoseconds, and count from the request's start. */
export interface RequestEvent {
  kind: "gc" | "compile" | "fatal";
  start: number;
  duration: number;
  count: number;
  text: string;
}

export interface RequestInfo {
  /** For links. It is the same in every report of the recording. */
  id: string;
  /** For people, and for --request. */
  name: string;
  endpoint: string;
  /** Nanoseconds from the report's start. */
  start: number;
  duration: number;
  cpu: number;
  gc: number;
  compile: number;
  memory: number;
  status: number;
  pid: number;
  thread: number;
  finished: boolean;
  /** The time probe was on. */
  hasSamples: boolean;
  /** The timeline probe was on. */
  hasEvents: boolean;
  /** The operations probe was on. */
  hasOperations: boolean;
  queries: number;
  /** If its runs were joined to save room: the longest pause within one. Else 0. */
  bridgedPause: number;
  /** Calls that are in none of its runs. */
  callsLeftOut: number;
  coarsened: boolean;
  events: RequestEvent[];
}

/** Nanoseconds of a request that one stack stands for. The state is 0 on the CPU, 1 asleep, 2 waiting for a CPU. */
export interface Slice {
  start: number;
  end: number;
  stack: number;
  state: number;
}

/** One request. Its values are wall time. */
export interface Timeline extends Profile {
  request: RequestInfo;
  slices: Slice[];
  /** The earliest first. */
  runs: Run[];
  /** The sums of the runs, the dearest first. */
  costs: OperationCost[];
}

export interface HeapPoint {
  bucket: number;
  bytes: number;
  /** The memory_limit at that time, or 0. */
  limit: number;
}

export interface HeapLine extends Heap {
  /** Its place among the heaps of the whole report, whatever is selected. */
  rank: number;
  points: HeapPoint[];
}

export interface Death {
  /** The same in every report of the recording. */
  id: string;
  /** Nanoseconds from the report's start. */
  time: number;
  bucket: number;
  pid: number;
  /** What it asked for, and where. */
  bytes: number;
  site: Site;
  endpoint: string | null;
  heap: { used: number; limit: number; sites: (Site & { value: number })[] } | null;
  /** With the bucket of their snapshot. */
  keepers: (Keepers & { bucket: number }) | null;
}

/** What was live at one time: the step of the selection at which most was. */
export interface Live extends Profile {
  bucket: number;
  heapCount: number;
}

export interface Memory {
  /** The memory in use in each heap that has a snapshot in the selection. */
  heaps: HeapLine[];
  /** The newest first. */
  deaths: Death[];
  live: Live;
}

/** A function's numbered lines, or why there are none. */
export type Code = [number: number, text: string][] | "changed" | "unreadable" | "absent";

export interface ReportSource {
  mode: "report";
  overview(): Promise<Overview>;
  sums(type: string, selection: Selection): Promise<Sums>;
  /** For the heap's types, it is the memory in use in all processes. */
  overTime(type: string, labels: Label[]): Promise<Layer[]>;
  operations(selection: Selection): Promise<Operations>;
  /** The listed requests that overlap the selection, the slowest first. */
  requests(selection: Selection): Promise<RequestInfo[]>;
  timeline(request: string): Promise<Timeline | undefined>;
  /** Of the heap with that id, or of all if it is "". */
  memory(selection: Selection, heap: string): Promise<Memory>;
  code(fn: string): Promise<Code>;
}

export type Verdict = "noise" | "more" | "less";

/** Values are per request where the comparison is. */
export interface Change {
  before: number;
  after: number;
  verdict: Verdict;
}

/** The operations whose calls or time changed by more than noise. */
export interface OperationChanges<Of = Change> {
  perRequest: boolean;
  count: number;
  largest: { name: string; site: Site; calls: Of; time: Of }[];
}

export interface DiffOverview {
  type: SampleType;
  before: string;
  after: string;
  perRequest: boolean;
  filters: string;
  lines: Line[];
  coarsened: string[];
  whole: Change;
  /** The functions that the terminal lists, in its order. */
  bySelf: number[];
  byTotal: number[];
  /** Or the side that did not measure them. Absent where neither side has any, or they do not bear on the type. */
  operations?: OperationChanges | "before" | "after";
}

/** Two profiles over the same stacks. */
export interface Sides {
  overview: DiffOverview;
  stacks: Stacks;
  before: Float64Array;
  after: Float64Array;
  /** Of each stack's total. */
  verdicts: Verdict[];
  /** By function. */
  self: Change[];
  total: Change[];
}

export interface DiffSource {
  mode: "diff";
  sides(): Promise<Sides>;
}

export type Source = ReportSource | DiffSource;
