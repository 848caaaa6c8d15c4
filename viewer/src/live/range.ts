// The range of time: as the address spells it, and in Unix milliseconds.
import { noRequest, type Range, type State } from "../state";
import { moment } from "../ui/format";
import { type Outline, Trouble } from "./server";

const units: [name: string, size: number][] = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["m", 60_000],
  ["s", 1000],
  ["ms", 1],
];

export const presets = [
  { id: "15m", label: "15 min", words: "The last 15 minutes" },
  { id: "1h", label: "Hour", words: "The last hour" },
  { id: "1d", label: "Day", words: "The last 24 hours" },
  { id: "7d", label: "Week", words: "The last 7 days" },
  { id: "30d", label: "Month", words: "The last 30 days" },
  { id: "all", label: "All", words: "All that is recorded" },
];

function durationOf(text: string): number | undefined {
  const [, count, name] = /^(\d{1,9}(?:\.\d+)?)([a-z]+)$/.exec(text) ?? [];
  const unit = units.find(([other]) => other === name);
  return unit && Math.round(Number(count) * unit[1]);
}

function durationText(duration: number): string {
  const [name, size] = units.find(([, size]) => duration % size === 0) ?? ["ms", 1];
  return `${duration / size}${name}`;
}

/** Takes a duration before the present, Unix seconds or ISO 8601. */
export function timeOf(text: string, present: number): number | undefined {
  const duration = durationOf(text);
  const time =
    duration !== undefined
      ? Math.max(1000, present - duration)
      : /^@?\d{1,11}(\.\d+)?$/.test(text)
        ? Math.round(Number(text.replace("@", "")) * 1000)
        : /^\d{4}-\d\d-\d\d/.test(text)
          ? Date.parse(text)
          : NaN;
  return Number.isNaN(time) ? undefined : time;
}

export function seconds(time: number): string {
  return String(time / 1000);
}

/** Where the data lies. A recording's present is its end. */
export interface Extent {
  first: number;
  present: number;
}

export function extentOf({ live, first, last }: Outline, now: number): Extent {
  const present = live || last === null ? Math.ceil(now / 1000) * 1000 : last + 1;
  return { first: Math.min(first ?? present - 60_000, present - 1), present };
}

/** History cannot cut its steps. A long range that ends at the present starts where one does. */
function grainOf(span: number): number {
  const [minute, hour, day] = [60_000, 3_600_000, 86_400_000];
  return span >= 7 * day ? hour : span >= day ? 10 * minute : span >= hour ? minute : 1;
}

/** A range's length, without what its start added. */
function spanOf([from, to]: Range): number {
  return to - from - ((to - from) % grainOf(to - from));
}

export function rangeOf({ since, until, paused }: State, { first, present }: Extent): Range {
  const read = (text: string, base: number): number => {
    const time = timeOf(text, base);
    if (time === undefined) {
      throw new Trouble("refused", `The address has "${text}" for a time. Choose a range.`);
    }
    return time;
  };
  const now = paused === "" ? present : read(paused, present);
  const to = until === "" ? now : read(until, now);
  const from = since === "all" ? Math.min(first, to - 1) : read(since, now);
  if (from >= to) {
    throw new Trouble("refused", "The range in the address ends before it starts. Choose another.");
  }
  const grain = until === "" && durationOf(since) !== undefined ? grainOf(to - from) : 1;
  return [Math.max(from - (from % grain), 1), to];
}

export function rangeInWords([from, to]: Range): string {
  const sameDay = new Date(from).toDateString() === new Date(to).toDateString();
  const end = moment(to);
  return `${moment(from)} to ${sameDay ? end.replace(/^.*, /, "") : end.includes(",") ? end : `today, ${end}`}`;
}

/** The change of state that shows another range. What was chosen within the old one goes. */
export function toRange(since: string, until = ""): Partial<State> {
  return { since, until, paused: "", deploy: "", time: [], before: [], after: [], ...noRequest };
}

export function toFixedRange([from, to]: Range): Partial<State> {
  return toRange(seconds(from), seconds(to));
}

/** A range that reaches the present follows it. */
function toNear([from, to]: Range, { present }: Extent): Partial<State> {
  return to >= present ? toRange(durationText(to - from)) : toFixedRange([Math.max(from, 1000), Math.max(to, 2000)]);
}

export function shifted([from, to]: Range, direction: number, extent: Extent): Partial<State> {
  const span = spanOf([from, to]);
  return toNear(direction < 0 ? [from - span, from] : [to, to + span], extent);
}

export function zoomedOut([from, to]: Range, extent: Extent): Partial<State> {
  const span = spanOf([from, to]);
  const half = span >= 2000 ? Math.round(span / 2000) * 1000 : Math.round(span / 2);
  return 2 * span >= extent.present - extent.first
    ? toRange("all")
    : toNear([from - half, from - half + 2 * span], extent);
}

/** For an address that names none: all of a recording, and a spool's latest quarter of an hour with data in it. */
export function firstRange(outline: Outline): Partial<State> {
  const recent = durationOf(presets[0].id) ?? 0;
  // A spool that has just begun would be a sliver at the strip's end.
  if (!outline.live || (outline.first ?? 0) > outline.now - recent / 3) {
    return { since: "all" };
  }
  if (outline.last === null || outline.last > outline.now - recent) {
    return { since: presets[0].id };
  }
  const end = Math.ceil((outline.last + 1) / 1000) * 1000;
  const start = Math.max(end - recent, Math.floor((outline.first ?? 0) / 1000) * 1000);
  return { since: seconds(start), until: seconds(end) };
}
