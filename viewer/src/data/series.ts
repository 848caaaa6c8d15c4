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

type Axis = "stack" | "context" | "slot";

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
  add(mask: Mask, by: Axis, sums: Float64Array, scale = 1): void {
    this.addSlots(this.selectedSlots(mask), mask, by, sums, scale);
  }

  total(mask: Mask): number {
    const sums = new Float64Array(mask.contexts.length);
    this.add(mask, "context", sums);
    return sums.reduce((total, sum) => total + sum, 0);
  }

  protected addSlots(slots: Uint8Array, mask: Mask, by: Axis, sums: Float64Array, scale = 1): void {
    const { context, slot, value } = this;
    const index = this[by];
    for (let i = 0; i < value.length; i++) {
      if (slots[slot[i]] === 1 && mask.contexts[context[i]] === 1) {
        sums[index[i]] += value[i] * scale;
      }
    }
  }

  protected selectedSlots({ from, to }: Mask): Uint8Array {
    return new Uint8Array(to).fill(1, from);
  }
}

/** A series whose slots are heap snapshots. These never add up: each thread gives its selected one of highest rank. */
export class GaugeSeries extends Series {
  private readonly snapshots: Record<"thread" | "bucket" | "rank", Float64Array>;
  /** By snapshot: its own, and those of its entries. */
  private readonly contexts: Float64Array[] = [];
  /** By thread, when its process was last seen. */
  private readonly lastBucket: Float64Array;

  constructor(columns: Columns, name: string, quantum: number) {
    super(columns, name, quantum);
    this.lastBucket = columns.get("thread.lastBucket");
    const column = (field: string): Float64Array => columns.get(`${name}.snapshot.${field}`);
    this.snapshots = {
      thread: column("thread"),
      bucket: column("bucket"),
      rank: column("rank"),
    };
    const lists = column("contexts");
    for (let at = 0; at < lists.length; at += 1 + lists[at]) {
      this.contexts.push(lists.subarray(at + 1, at + 1 + lists[at]));
    }
  }

  /** By thread, the buckets in which it has a selected snapshot. */
  moments(mask: Mask): Map<number, Set<number>> {
    const { thread, bucket } = this.snapshots;
    const moments = new Map<number, Set<number>>();
    thread.forEach((id, snapshot) => {
      if (this.passes(mask, snapshot)) {
        moments.set(id, (moments.get(id) ?? new Set<number>()).add(bucket[snapshot]));
      }
    });
    return moments;
  }

  /** Adds up, by stack, the snapshots that held in one bucket: the last of those in which they held most. */
  addFullest(mask: Mask, only: number | undefined, sums: Float64Array): { bucket: number; heapCount: number } {
    const { thread, bucket } = this.snapshots;
    const selected = Uint8Array.from(thread, (id, i) => Number(id === (only ?? id) && this.passes(mask, i)));
    const bytes = new Float64Array(thread.length);
    this.addSlots(selected, mask, "slot", bytes);

    // A snapshot holds until its thread's next one, or the end of its process.
    const until = new Float64Array(thread.length);
    const next = new Map<number, number>();
    const held = new Float64Array(mask.to);
    for (let i = thread.length - 1; i >= 0; i--) {
      if (selected[i] === 1) {
        until[i] = next.get(thread[i]) ?? Math.min(Math.max(this.lastBucket[thread[i]], bucket[i]) + 1, mask.to);
        next.set(thread[i], bucket[i]);
        for (let at = bucket[i]; at < until[i]; at++) {
          held[at] += bytes[i];
        }
      }
    }
    const fullest = held.lastIndexOf(Math.max(...held));
    const slots = selected.map((_, i) => Number(bucket[i] <= fullest && fullest < until[i]));
    this.addSlots(slots, mask, "stack", sums);
    return { bucket: fullest, heapCount: slots.reduce((count, slot) => count + slot, 0) };
  }

  protected override selectedSlots(mask: Mask): Uint8Array {
    const { thread, rank } = this.snapshots;
    const best = new Map<number, number>();
    thread.forEach((id, snapshot) => {
      const rival = best.get(id);
      if (this.passes(mask, snapshot) && (rival === undefined || rank[snapshot] >= rank[rival])) {
        best.set(id, snapshot);
      }
    });
    const slots = new Uint8Array(thread.length);
    best.forEach((snapshot) => (slots[snapshot] = 1));
    return slots;
  }

  private passes(mask: Mask, snapshot: number): boolean {
    return this.contexts[snapshot].some((context) => selects(mask, this.snapshots.bucket[snapshot], context));
  }
}
