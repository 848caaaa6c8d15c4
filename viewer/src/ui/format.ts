import type { Unit } from "../data/source";

const steps: Record<Exclude<Unit, "count">, [number, string][]> = {
  time: [
    [3600e9, "h"],
    [60e9, "min"],
    [1e9, "s"],
    [1e6, "ms"],
    [1e3, "µs"],
    [1, "ns"],
  ],
  bytes: [
    [2 ** 40, "TiB"],
    [2 ** 30, "GiB"],
    [2 ** 20, "MiB"],
    [2 ** 10, "KiB"],
    [1, "B"],
  ],
};

const integers = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

function threeDigits(value: number): string {
  return value >= 99.95 ? integers.format(value) : value.toFixed(value >= 9.995 ? 1 : 2);
}

export function amount(value: number, unit: Unit): string {
  if (unit === "count" || value === 0) {
    return Math.abs(value - Math.round(value)) < 1e-6 * value || value === 0
      ? integers.format(value)
      : threeDigits(value);
  }
  const [size, name] = steps[unit].find(([step]) => value >= step * 0.9995) ?? steps[unit][steps[unit].length - 1];
  return `${size === 1 ? integers.format(value) : threeDigits(value / size)} ${name}`;
}

/** A mean of counts, which is never rounded to nothing. */
export function mean(value: number): string {
  return value > 0 && value < 0.005 ? "<0.01" : amount(value, "count");
}

export function signed(value: number, unit: Unit): string {
  return (value < 0 ? "−" : value > 0 ? "+" : "") + amount(Math.abs(value), unit);
}

export function percent(part: number, whole: number): string {
  const share = whole > 0 ? (100 * part) / whole : 0;
  return share > 0 && share < 0.05 ? "<0.1%" : `${share.toFixed(1)}%`;
}

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${integers.format(count)} ${count === 1 ? noun : plural}`;
}

/** The time of day in the reader's zone, with the date or a fraction where a span of that many nanoseconds needs it. */
export function clock(unixMs: number, span: number): string {
  const date = new Date(unixMs);
  const day = span > 86400e9 ? `${date.toLocaleDateString("en", { month: "short", day: "numeric" })} ` : "";
  const fraction = span < 20e9 ? `.${String(date.getMilliseconds()).padStart(3, "0")}` : "";
  return day + date.toTimeString().slice(0, 8) + fraction;
}

/** A date and time in the reader's zone, as short as tells it from others. */
export function moment(unixMs: number): string {
  const date = new Date(unixMs);
  const today = new Date();
  const year = date.getFullYear() === today.getFullYear() ? undefined : "numeric";
  const day = `${date.toLocaleDateString("en", { year, month: "short", day: "numeric" })}, `;
  return (date.toDateString() === today.toDateString() ? "" : day) + clock(unixMs, unixMs % 1000 ? 0 : 60e9);
}

/** The first of 1, 2, 5, 10, 20… that is at least `least`. */
export function roundStep(least: number): number {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

/** A step of at least `least` nanoseconds that reads well on a clock. */
export function timeStep(least: number): number {
  const seconds = [15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200, 86400].find(
    (step) => step * 1e9 >= least,
  );
  return least <= 10e9 ? roundStep(least) : seconds ? seconds * 1e9 : roundStep(least / 86400e9) * 86400e9;
}

/** The pid, and the thread unless it is the process's first. */
export function processName({ pid, thread }: { pid: number; thread: number }): string {
  return thread === pid ? String(pid) : `${pid}, thread ${thread}`;
}
