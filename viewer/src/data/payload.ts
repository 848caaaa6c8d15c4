// What the command writes into the page (cli/output/page), and how to read it.
import type {
  Code,
  Death,
  Deploy,
  FunctionInfo,
  Heap,
  Label,
  Operation,
  OperationChanges,
  Overview,
  Line,
  ReportType,
  RequestInfo,
  SampleType,
  Stacks,
  Unit,
} from "./source";

export interface ListedRequest extends Omit<RequestInfo, "id"> {
  /** Unique in its process. */
  number: number;
  context: number;
  /** Its part of the column `request.slices`. */
  firstSlice: number;
  sliceCount: number;
  /** Its part of the column `request.runs`. */
  firstRun: number;
  runCount: number;
}

type Written<Type> = Omit<Type, "unit" | "present"> & { unit: "nanoseconds" | "bytes" | "count" };

interface Common {
  type: string;
  filters: string;
  coarsened: string[];
  categories?: string[];
  owners?: string[];
  columns: [name: string, length: number][];
}

export interface ReportPayload
  extends Common, Omit<Overview, "types" | "heaps" | "labels" | "listedRequests" | "hasCode" | "deploys"> {
  mode: "report";
  deploys?: Deploy[];
  types: Written<ReportType>[];
  functions: FunctionInfo[];
  /** With --source, by function: numbered lines, or why there are none. */
  sources?: Partial<Record<number, Code>>;
  /** The label sets that cells and requests refer to. */
  contexts: Label[][];
  /** What a value of 1 stands for, in each series. */
  quanta: Record<string, number>;
  requests: ListedRequest[];
  /** The leaf is a function, whose name has the text. 0 stands for the rest of a kind. */
  operations: (Pick<Operation, "kind" | "target" | "most"> & { name?: string; leaf: number })[];
  /** How many buckets a period of the table `calls` has. */
  operationPeriod: number;
  heaps: (Omit<Heap, "id"> & { pointCount: number })[];
  deaths: (Omit<Death, "id"> & { context: number })[];
}

/** The verdict is 0 for noise, 1 for more and 2 for less. */
export type Difference = [before: number, after: number, verdict: number];

export interface DiffPayload extends Common {
  mode: "diff";
  types: [Written<SampleType>];
  functions: (FunctionInfo & { self?: Difference; total?: Difference })[];
  before: string;
  after: string;
  perRequest: boolean;
  /** What to divide each side's columns by. */
  divisors: [before: number, after: number];
  overview: Line[];
  whole: Difference;
  bySelf: number[];
  byTotal: number[];
  operations?: OperationChanges<Difference> | "before" | "after";
}

export type Payload = ReportPayload | DiffPayload;

/** Bulk numbers, by name. */
export class Columns {
  private readonly byName = new Map<string, Float64Array>();

  /** `bytes` holds the columns end to end, each number as LEB128. */
  constructor(layout: Common["columns"], bytes: Uint8Array) {
    let at = 0;
    for (const [name, length] of layout) {
      const column = new Float64Array(length);
      for (let i = 0; i < length; i++) {
        let value = 0;
        let scale = 1;
        while (bytes[at] >= 128) {
          value += (bytes[at++] - 128) * scale;
          scale *= 128;
        }
        column[i] = value + bytes[at++] * scale;
      }
      this.byName.set(name, column);
    }
    if (at !== bytes.length) {
      throw new Error("its tables are cut off");
    }
  }

  get(name: string): Float64Array {
    return this.byName.get(name) ?? new Float64Array(0);
  }

  ids(name: string): Int32Array {
    return new Int32Array(this.get(name));
  }
}

export function readUnit({ unit }: Written<SampleType>): Unit {
  return unit === "nanoseconds" ? "time" : unit;
}

export function readStacks({ functions, categories = [], owners = [] }: Payload, columns: Columns): Stacks {
  return {
    functions,
    parent: columns.ids("stack.up").map((up, stack) => stack - up),
    fn: columns.ids("stack.function"),
    line: columns.ids("stack.line"),
    categories,
    category: columns.ids("stack.category"),
    asker: columns.ids("stack.callerUp").map((up, stack) => stack - up),
    owners,
    owner: columns.ids("stack.owner"),
  };
}

/** A report or a comparison, as a page embeds it and as a server sends it. */
export interface Packed {
  payload: Payload;
  /** The columns, deflated and in base64. */
  numbers: string;
}

function embedded(id: string): string {
  return document.getElementById(id)?.textContent ?? "";
}

/** The page that `sonde serve` gives has no data of its own. */
export function readPage(): Packed | "live" {
  const payload = JSON.parse(embedded("payload")) as Payload | { mode: "live" };
  return payload.mode === "live" ? "live" : { payload, numbers: embedded("columns") };
}

export async function unpack({ payload, numbers }: Packed): Promise<Columns> {
  const binary = atob(numbers);
  const packed = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) {
    packed[i] = binary.charCodeAt(i);
  }
  const unpacked = new Response(new Response(packed).body?.pipeThrough(new DecompressionStream("deflate")));
  return new Columns(payload.columns, new Uint8Array(await unpacked.arrayBuffer()));
}
