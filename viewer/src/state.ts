// Everything that the reader has chosen lives in the URL's fragment, so links and the Back button work.
import type { Label } from "./model/payload";

export type Range = [from: number, to: number];

const defaults = {
  view: "flame",
  type: "",
  graph: "down",
  search: "",
  sort: "",
  width: "both",
  theme: "",
  /** Buckets of the time strip. */
  time: [] as number[],
  /** Functions from the graph's root to the frame that fills it. */
  zoom: [] as number[],
  /** Nanoseconds of the open request. */
  span: [] as number[],
  fn: 0,
  /** Counts from 1. */
  request: 0,
  labels: [] as Label[],
};

export type State = typeof defaults;

const texts = ["view", "type", "graph", "search", "sort", "width", "theme"] as const;
const lists = ["time", "zoom", "span"] as const;
const numbers = ["fn", "request"] as const;
const labelPrefix = "label.";

function parse(fragment: string): State {
  const query = new URLSearchParams(fragment.slice(1));
  const naturals = (key: string): number[] => query.get(key)?.match(/\d+/g)?.map(Number) ?? [];
  const state = { ...defaults };
  texts.forEach((key) => (state[key] = query.get(key) ?? defaults[key]));
  lists.forEach((key) => (state[key] = naturals(key)));
  numbers.forEach((key) => (state[key] = naturals(key).at(0) ?? 0));
  state.labels = [...query]
    .filter(([key]) => key.startsWith(labelPrefix))
    .map(([key, value]) => [key.slice(labelPrefix.length), value]);
  return state;
}

function serialise(state: State): string {
  const query = new URLSearchParams();
  for (const key of [...texts, ...lists, ...numbers]) {
    const value = String(state[key]).replaceAll(",", Array.isArray(state[key]) ? "-" : ",");
    if (value !== String(defaults[key])) {
      query.set(key, value);
    }
  }
  for (const [key, value] of state.labels) {
    query.set(labelPrefix + key, value);
  }
  return `#${query.toString()}`;
}

/** The list as a range inside [0, limit], or all of that if it is none. */
export function rangeWithin(list: number[], limit: number): Range {
  const [from, to] = list;
  return list.length === 2 && from < to && from < limit ? [from, Math.min(to, limit)] : [0, limit];
}

export class Store {
  state = parse(location.hash);
  private readonly listeners: (() => void)[] = [];

  constructor() {
    addEventListener("popstate", () => this.adopt(parse(location.hash)));
  }

  /** Calls the listener now and after every change. */
  watch(listener: () => void): void {
    this.listeners.push(listener);
    listener();
  }

  /** Makes a change that the Back button undoes. */
  go(change: Partial<State>): void {
    const state = { ...this.state, ...change };
    if (serialise(state) !== serialise(parse(location.hash))) {
      history.pushState(null, "", serialise(state));
    }
    this.adopt(state);
  }

  /** Makes a change too small for a step in the history. */
  amend(change: Partial<State>): void {
    this.preview(change);
    history.replaceState(null, "", serialise(this.state));
  }

  /** Shows a change while a drag goes on. Browsers limit how often the URL may change. */
  preview(change: Partial<State>): void {
    this.adopt({ ...this.state, ...change });
  }

  private adopt(state: State): void {
    this.state = state;
    for (const listener of this.listeners) {
      listener();
    }
  }
}
