// What the command writes into the page (cli/output/page), and how to read it.
import type { Code, DiffOverview, FunctionInfo, Label, RequestInfo, Stacks } from "./source";

export interface ListedRequest extends Omit<RequestInfo, "id"> {
  context: number;
  /** Its part of the column `request.slices`. */
  firstSlice: number;
  sliceCount: number;
}

interface Common {
  type: string;
  coarsened: string[];
  functions: FunctionInfo[];
  columns: [name: string, length: number][];
}

export interface ReportPayload extends Common {
  mode: "report";
  /** Unix milliseconds. */
  start: number;
  /** Nanoseconds. */
  bucketWidth: number;
  bucketCount: number;
  facts: Label[];
  warnings: string[];
  title: string;
  processes: number;
  requestCount: number;
  /** Observations, by type. */
  samples: Record<string, number>;
  /** With --source, by function: numbered lines, or why there are none. */
  sources?: Partial<Record<number, Code>>;
  /** The label sets that cells and requests refer to. */
  contexts: Label[][];
  /** What a value of 1 stands for, in each series. */
  quanta: Record<string, number>;
  requests: ListedRequest[];
  heaps: { pid: number; limit: number; pointCount: number }[];
  deaths: { bucket: number; context: number; pid: number; bytes: number; stack: number }[];
}

export interface DiffPayload extends Common, DiffOverview {
  mode: "diff";
  quantum: number;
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

export function readStacks({ functions }: Payload, columns: Columns): Stacks {
  return {
    functions,
    parent: columns.ids("stack.up").map((up, stack) => stack - up),
    fn: columns.ids("stack.function"),
    line: columns.ids("stack.line"),
  };
}

function embedded(id: string): string {
  return document.getElementById(id)?.textContent ?? "";
}

export async function readPayload(): Promise<{ payload: Payload; columns: Columns }> {
  const payload = JSON.parse(embedded("payload")) as Payload;
  const binary = atob(embedded("columns"));
  const packed = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) {
    packed[i] = binary.charCodeAt(i);
  }
  const unpacked = new Response(new Response(packed).body?.pipeThrough(new DecompressionStream("deflate")));
  return { payload, columns: new Columns(payload.columns, new Uint8Array(await unpacked.arrayBuffer())) };
}
