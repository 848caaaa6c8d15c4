import type { Columns, ReportPayload } from "./payload";
import { GaugeSeries, type Mask, selects } from "./series";
import type { Heap, HeapLine, Memory, Stacks } from "./source";

/** The heaps' curves, snapshots and deaths in the payload. */
export class EmbeddedMemory {
  readonly heaps: Heap[];
  private readonly live: GaugeSeries;

  constructor(
    private readonly data: ReportPayload,
    private readonly columns: Columns,
    private readonly stacks: Stacks,
  ) {
    // Processes of different hosts or times can have one pid.
    const seen = new Map<string, number>();
    this.heaps = data.heaps.map(({ pid, thread, growth, keepers }) => {
      const name = thread === pid ? String(pid) : `${pid}-${thread}`;
      const count = (seen.get(name) ?? 0) + 1;
      seen.set(name, count);
      return { id: count > 1 ? `${name}.${count}` : name, pid, thread, growth, keepers };
    });
    this.live = new GaugeSeries(columns, "heap", data.quanta.heap);
  }

  select(mask: Mask, heap: string): Memory {
    const { data, stacks } = this;
    const only = heap === "" ? undefined : this.heaps.findIndex(({ id }) => id === heap);
    const heaps = this.lines(mask).filter(({ rank }) => rank === (only ?? rank));
    const pid = this.heaps.find(({ id }) => id === heap)?.pid;
    const values = new Float64Array(stacks.parent.length);
    return {
      heaps,
      deaths: data.deaths
        .filter((death) => selects(mask, death.bucket, death.context) && (heap === "" || death.pid === pid))
        .map((death) => ({ ...death, id: `${death.pid}-${data.start * 1000 + Math.floor(death.time / 1000)}` })),
      live: { stacks, values, ...this.live.addFullest(mask, only, values) },
    };
  }

  /** The sum of all curves, by bucket. */
  inUse(mask: Mask): Float64Array {
    const sums = new Float64Array(this.data.bucketCount);
    for (const { points } of this.lines(mask)) {
      points.forEach(({ bucket, bytes }, i) => {
        const until = points.at(i + 1)?.bucket ?? bucket + 1;
        for (let at = bucket; at < until; at++) {
          sums[at] += bytes;
        }
      });
    }
    return sums;
  }

  private lines(mask: Mask): HeapLine[] {
    const numbers = this.columns.get("usage.points");
    // A heap that holds blocks with the labels is selected too, whatever it ran at that moment.
    const holding = this.live.moments(mask);
    let at = 0;
    const lines = this.data.heaps.map(({ pointCount }, rank): HeapLine => {
      const points = [];
      for (let i = 0; i < pointCount; i++, at += 4) {
        if (selects(mask, numbers[at], numbers[at + 1]) || holding.get(rank)?.has(numbers[at])) {
          points.push({ bucket: numbers[at], bytes: numbers[at + 2], limit: numbers[at + 3] });
        }
      }
      return { ...this.heaps[rank], rank, points };
    });
    return lines.filter(({ points }) => points.length > 0);
  }
}
