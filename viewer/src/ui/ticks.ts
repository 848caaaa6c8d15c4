import type { Overview } from "../data/source";
import type { Tick } from "./canvas";
import { amount, clock, timeStep } from "./format";

const tickSpacing = 110;

function ticks(from: number, to: number, width: number, phase: number, label: (time: number) => string): Tick[] {
  const step = timeStep(((to - from) * tickSpacing) / Math.max(width, tickSpacing));
  const found = [];
  for (let time = Math.ceil((from + phase) / step) * step - phase; time < to; time += step) {
    found.push({ at: (time - from) / (to - from), label: label(time) });
  }
  return found;
}

/** Ticks for nanoseconds since some start. */
export function elapsedTicks(from: number, to: number, width: number): Tick[] {
  const [size, unit] = to - from > 1e9 || to > 10e9 ? [1e9, "s"] : [1e6, "ms"];
  return ticks(from, to, width, 0, (time) => `${Number((time / size).toPrecision(9))} ${unit}`);
}

function isShort({ bucketCount, bucketWidth }: Overview): boolean {
  return bucketCount * bucketWidth <= 60e9;
}

/** Names the start of a bucket: by the time since the start in a short recording, else by the clock. */
export function bucketTime(data: Overview, bucket: number): string {
  const time = bucket * data.bucketWidth;
  return isShort(data) ? amount(time, "time") : clock(data.start + time / 1e6, data.bucketCount * data.bucketWidth);
}

export function bucketTicks(data: Overview, from: number, to: number, width: number): Tick[] {
  const { bucketWidth, start } = data;
  if (isShort(data)) {
    return elapsedTicks(from * bucketWidth, to * bucketWidth, width);
  }
  return clockTicks(start + (from * bucketWidth) / 1e6, start + (to * bucketWidth) / 1e6, width);
}

/** Ticks between two Unix milliseconds. */
export function clockTicks(from: number, to: number, width: number): Tick[] {
  const sinceMidnight = (from - new Date(from).setHours(0, 0, 0, 0)) * 1e6;
  const span = (to - from) * 1e6;
  return ticks(0, span, width, sinceMidnight, (time) =>
    clock(Math.round(from + time / 1e6), span).replace(/ 00:00:00$/, ""),
  );
}
