import type { Columns } from "./payload";

/** A selection in the payload's terms: the buckets [from, to), and the contexts marked with 1. */
export interface Mask {
  from: number;
  to: number;
  contexts: Uint8Array;
}

export function selects(mask: Mask, bucket: number, context: number): boolean {
  return bucket >= mask.from && bucket < mask.to && mask.contexts[context] === 1;
}

/** Cells that each hold a value for a stack, a context and a slot. A slot is a bucket of time. */
export class Series {
  private readonly stack: Int32Array;
  private readonly context: Int32Array;
  private readonly slot: Int32Array;
  private readonly value: Float64Array;

  constructor(columns: Columns, name: string, quantum: number) {
    let stack = 0;
    this.stack = columns.ids(`${name}.step`).map((step) => (stack += step));
    this.context = columns.ids(`${name}.context`);
    this.slot = columns.ids(`${name}.slot`);
    this.value = columns.get(`${name}.value`).map((value) => value * quantum);
  }

  get isEmpty(): boolean {
    return this.value.length === 0;
  }

  /** Adds each selected cell to the sum of its stack, context or slot. */
  add(mask: Mask, by: "stack" | "context" | "slot", sums: Float64Array, scale = 1): void {
    const { context, slot, value } = this;
    const slots = this.selectedSlots(mask);
    const index = this[by];
    for (let i = 0; i < value.length; i++) {
      if (slots[slot[i]] === 1 && mask.contexts[context[i]] === 1) {
        sums[index[i]] += value[i] * scale;
      }
    }
  }

  total(mask: Mask): number {
    const sums = new Float64Array(mask.contexts.length);
    this.add(mask, "context", sums);
    return sums.reduce((total, sum) => total + sum, 0);
  }

  protected selectedSlots({ from, to }: Mask): Uint8Array {
    return new Uint8Array(to).fill(1, from);
  }
}

/** A series whose slots are heap snapshots. These never add up: each thread gives its selected one of highest rank. */
export class GaugeSeries extends Series {
  private readonly snapshots: Record<"thread" | "bucket" | "context" | "rank", Float64Array>;

  constructor(columns: Columns, name: string, quantum: number) {
    super(columns, name, quantum);
    const column = (field: string): Float64Array => columns.get(`${name}.snapshot.${field}`);
    this.snapshots = {
      thread: column("thread"),
      bucket: column("bucket"),
      context: column("context"),
      rank: column("rank"),
    };
  }

  protected override selectedSlots(mask: Mask): Uint8Array {
    const { thread, bucket, context, rank } = this.snapshots;
    const best = new Map<number, number>();
    thread.forEach((id, snapshot) => {
      const rival = best.get(id);
      if (
        selects(mask, bucket[snapshot], context[snapshot]) &&
        (rival === undefined || rank[snapshot] >= rank[rival])
      ) {
        best.set(id, snapshot);
      }
    });
    const slots = new Uint8Array(thread.length);
    best.forEach((snapshot) => (slots[snapshot] = 1));
    return slots;
  }
}
