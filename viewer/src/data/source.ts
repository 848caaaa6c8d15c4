// All that a page may ask about a recording. Questions and answers are plain data, so that they can cross a network.
// Answers may come late and in any order, and pages never change them.

export type Origin = "application" | "vendor" | "built-in" | "engine";

export interface FunctionInfo {
  /** Identifies the function, in links and between answers. */
  name: string;
  file: string;
  line: number;
  origin: Origin;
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
}

/** One quantity, by the stack that it belongs to. */
export interface Profile {
  stacks: Stacks;
  values: Float64Array;
}

export interface Overview {
  title: string;
  /** The type to open with. */
  type: string;
  /** The types that have any value. */
  types: string[];
  /** Unix milliseconds. */
  start: number;
  /** Nanoseconds. */
  bucketWidth: number;
  bucketCount: number;
  processes: number;
  requestCount: number;
  /** How many of the requests have a timeline. */
  listedRequests: number;
  /** Observations, by type. */
  samples: Record<string, number>;
  /** Each key's values, the heaviest first. */
  labels: Label[];
  facts: Label[];
  warnings: string[];
  coarsened: string[];
  hasHeaps: boolean;
  hasCode: boolean;
}

export interface Sums extends Profile {
  /** Exact, even if resampling has left the selection no stack. */
  total: number;
  /** How many requests started in the selection. */
  requestCount: number;
  /** Each key's values, the heaviest first. */
  byLabel: [label: Label, part: number][];
}

/** A value for each bucket of the whole recording. */
export type Layer = [series: string, values: Float64Array];

/** Times are in nanoseconds, and count from the request's start. */
export interface RequestEvent {
  kind: "gc" | "compile" | "fatal";
  start: number;
  duration: number;
  count: number;
  text: string;
}

export interface RequestInfo {
  /** The same in every report of the recording. */
  id: string;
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
  finished: boolean;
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

/** One request. Its values are elapsed time. */
export interface Timeline extends Profile {
  request: RequestInfo;
  slices: Slice[];
}

export interface HeapPoint {
  bucket: number;
  bytes: number;
}

export interface HeapLine {
  pid: number;
  /** Its place among the processes of the whole report, whatever is selected. */
  rank: number;
  limit: number;
  points: HeapPoint[];
}

export interface Death {
  bucket: number;
  pid: number;
  bytes: number;
  /** The name of the function that asked, or "". */
  fn: string;
}

export interface Memory {
  /** The memory in use in each process that has a snapshot in the selection. */
  heaps: HeapLine[];
  deaths: Death[];
  live: Profile;
}

/** A function's numbered lines, or why there are none. */
export type Code = [number: number, text: string][] | "changed" | "unreadable" | "absent";

export interface ReportSource {
  mode: "report";
  overview(): Promise<Overview>;
  sums(type: string, selection: Selection): Promise<Sums>;
  /** For the heap's types, it is the memory in use in all processes. */
  overTime(type: string, labels: Label[]): Promise<Layer[]>;
  /** The listed requests that overlap the selection, the slowest first. */
  requests(selection: Selection): Promise<RequestInfo[]>;
  timeline(request: string): Promise<Timeline | undefined>;
  memory(selection: Selection): Promise<Memory>;
  code(fn: string): Promise<Code>;
}

export interface DiffOverview {
  type: string;
  before: string;
  after: string;
  perRequest: boolean;
  coarsened: string[];
  /** A real change is more than this many standard deviations, and more than this share of its larger value. */
  threshold: number;
  leastShare: number;
}

/** Two profiles over the same stacks. */
export interface Sides {
  overview: DiffOverview;
  stacks: Stacks;
  before: Float64Array;
  after: Float64Array;
  deviation: Float64Array;
}

export interface DiffSource {
  mode: "diff";
  sides(): Promise<Sides>;
}

export type Source = ReportSource | DiffSource;
