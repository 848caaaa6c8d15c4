// Everything that the reader has chosen lives in the URL's fragment, so links and the Back button work.
import type { Label } from "./data/source";

export type Range = [from: number, to: number];

const defaults = {
  view: "flame",
  type: "",
  graph: "down",
  search: "",
  sort: "",
  width: "both",
  theme: "",
  /** The selected function's name. */
  fn: "",
  /** If that is an operation's leaf: the one of its targets that is selected. Else all are. */
  target: "",
  /** The only kind that the Operations tab lists. */
  kind: "",
  /** The open request's id, and what its chart shows. */
  request: "",
  chart: "both",
  /** The ids of the heap and the death that are chosen on the Memory tab. */
  heap: "",
  death: "",
  /** Buckets of the time strip. */
  time: [] as number[],
  /** Nanoseconds of the open request. */
  span: [] as number[],
  /** The functions from the top-down graph's root to the frame that fills it. The inverted graph is of that frame. */
  zoom: [] as string[],
  /** The same within the inverted graph. */
  climb: [] as string[],
  labels: [] as Label[],
};

export type State = typeof defaults;

const texts = [
  "view",
  "type",
  "graph",
  "search",
  "sort",
  "width",
  "theme",
  "fn",
  "target",
  "kind",
  "request",
  "chart",
  "heap",
  "death",
] as const;
const ranges = ["time", "span"] as const;
const paths = ["zoom", "climb"] as const;
const labelPrefix = "label.";
/** In milliseconds. Browsers refuse to change the URL more than about ten times a second. */
const writeInterval = 150;

export const noRequest: Partial<State> = { request: "", span: [] };

function parse(fragment: string): State {
  const query = new URLSearchParams(fragment.slice(1));
  const state = { ...defaults };
  texts.forEach((key) => (state[key] = query.get(key) ?? defaults[key]));
  ranges.forEach((key) => (state[key] = query.get(key)?.match(/\d+/g)?.map(Number) ?? []));
  paths.forEach((key) => (state[key] = query.getAll(key)));
  state.labels = [...query]
    .filter(([key]) => key.startsWith(labelPrefix))
    .map(([key, value]) => [key.slice(labelPrefix.length), value]);
  return state;
}

function serialise(state: State): string {
  const query = new URLSearchParams([
    ...texts.filter((key) => state[key] !== defaults[key]).map((key) => [key, state[key]]),
    ...ranges.filter((key) => state[key].length > 0).map((key) => [key, state[key].join("-")]),
    ...paths.flatMap((key) => state[key].map((name) => [key, name])),
    ...state.labels.map(([key, value]) => [labelPrefix + key, value]),
  ]);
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
  /** The gesture that made the newest step of the history, while it may go on. */
  private gesture?: string;
  private unwritten?: { state: State; timer: number };

  constructor() {
    addEventListener("popstate", () => {
      clearTimeout(this.unwritten?.timer);
      this.gesture = this.unwritten = undefined;
      const state = parse(location.hash);
      const { theme } = this.state;
      if (state.theme !== theme) {
        history.replaceState(null, "", serialise({ ...state, theme }));
      }
      this.adopt({ ...state, theme });
    });
  }

  /** Calls the listener now and after every change. */
  watch(listener: () => void): void {
    this.listeners.push(listener);
    listener();
  }

  /** Makes a change that the Back button undoes. Changes in a row that name the same gesture are one step. */
  go(change: Partial<State>, gesture?: string): void {
    const state = { ...this.state, ...("fn" in change && { target: "" }), ...change };
    if (gesture !== undefined && gesture === this.gesture) {
      this.unwritten = { state, timer: this.unwritten?.timer ?? setTimeout(() => this.write(), writeInterval) };
    } else {
      this.endGesture();
      if (serialise(state) !== serialise(parse(location.hash))) {
        history.pushState(null, "", serialise(state));
        this.gesture = gesture;
      }
    }
    this.adopt(state);
  }

  endGesture(): void {
    this.write();
    this.gesture = undefined;
  }

  /** The theme is in links, but is no step, and going back keeps it. */
  setTheme(theme: string): void {
    this.write();
    this.preview({ theme });
    history.replaceState(null, "", serialise(this.state));
  }

  /** Shows a change without noting it, while a drag goes on. */
  preview(change: Partial<State>): void {
    this.adopt({ ...this.state, ...change });
  }

  private write(): void {
    if (this.unwritten) {
      clearTimeout(this.unwritten.timer);
      history.replaceState(null, "", serialise(this.unwritten.state));
      this.unwritten = undefined;
    }
  }

  private adopt(state: State): void {
    this.state = state;
    for (const listener of this.listeners) {
      listener();
    }
  }
}
