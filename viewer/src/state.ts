// Everything that the reader has chosen lives in the URL's fragment, so links and the Back button work.
import type { Label } from "./data/source";

export type Range = [from: number, to: number];

const defaults = {
  view: "",
  type: "",
  graph: "down",
  search: "",
  sort: "",
  width: "both",
  /** What the flame graph's colours tell apart, and the only owner to colour. */
  colour: "",
  owner: "",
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
  /** The rest is for a live page. Its range starts at "all", a duration before the present, or Unix seconds. */
  since: "",
  /** Unix seconds, or "" for the present. */
  until: "",
  /** The Unix seconds that stand for the present, while the page does not follow it. */
  paused: "",
  /** The only request to show. */
  only: "",
  /** The Unix milliseconds of the deploy to explain, if not the latest. */
  deploy: "",
  /** The sides of a comparison, as `sonde diff` takes them. */
  before: [] as string[],
  after: [] as string[],
};

export type State = typeof defaults;

/** These say what a server is asked for, and nothing of how it is shown. */
const scopes = ["since", "until", "paused", "only", "deploy"] as const;
const texts = [
  ...scopes,
  "type",
  "graph",
  "search",
  "sort",
  "width",
  "colour",
  "owner",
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
const paths = ["zoom", "climb", "before", "after"] as const;
const labelPrefix = "label.";
/** In milliseconds. Browsers refuse to change the URL more than about ten times a second. */
const writeInterval = 150;

export const noRequest: Partial<State> = { request: "", span: [] };

/** The tab of a link that names none. Links from before there was an Overview never named the flame graph. */
function impliedView(query: URLSearchParams, home: string): string {
  const neutral: string[] = ["theme", ...scopes];
  return [...query.keys()].every((key) => neutral.includes(key)) ? home : "flame";
}

/** The state without what only a server could answer. */
export function offline(state: State): State {
  return { ...state, ...Object.fromEntries(scopes.map((key) => [key, ""])), before: [], after: [] };
}

function parse(home: string): State {
  const query = new URLSearchParams(location.hash.slice(1));
  const state = { ...defaults, view: query.get("view") ?? impliedView(query, home) };
  texts.forEach((key) => (state[key] = query.get(key) ?? defaults[key]));
  ranges.forEach((key) => (state[key] = query.get(key)?.match(/\d+/g)?.map(Number) ?? []));
  paths.forEach((key) => (state[key] = query.getAll(key)));
  state.labels = [...query]
    .filter(([key]) => key.startsWith(labelPrefix))
    .map(([key, value]) => [key.slice(labelPrefix.length), value]);
  return state;
}

export function serialise(state: State, home: string): string {
  const query = new URLSearchParams([
    ...texts.filter((key) => state[key] !== defaults[key]).map((key) => [key, state[key]]),
    ...ranges.filter((key) => state[key].length > 0).map((key) => [key, state[key].join("-")]),
    ...paths.flatMap((key) => state[key].map((name) => [key, name])),
    ...state.labels.map(([key, value]) => [labelPrefix + key, value]),
  ]);
  const view = state.view === impliedView(query, home) ? [] : [["view", state.view]];
  return `#${new URLSearchParams([...view, ...query]).toString()}`;
}

/** The state's part that chooses what is added up. New data alone leaves it as it is. */
export function selectionKey({ time, labels, since, until, only, before, after }: State): unknown[] {
  return [time, labels, since, until, only, before, after];
}

export function linkedTheme(): string {
  return parse("").theme;
}

/** The list as a range inside [0, limit], or all of that if it is none. */
export function rangeWithin(list: number[], limit: number): Range {
  const [from, to] = list;
  return list.length === 2 && from < to && from < limit ? [from, Math.min(to, limit)] : [0, limit];
}

export class Store {
  state: State;
  /** The lists that the reader asked to see whole. That outlasts new data, but is in no link. */
  readonly unfolded = new Set<string>();
  private readonly listeners: (() => void)[] = [];
  /** The gesture that made the newest step of the history, while it may go on. */
  private gesture?: string;
  private unwritten?: { state: State; timer: number };

  /** `home` is the tab that the page opens with. `isServed` tells the labels that a server filters by. */
  constructor(
    readonly home: string,
    readonly isServed: (label: Label) => boolean = () => false,
  ) {
    this.state = parse(home);
    addEventListener("popstate", () => {
      clearTimeout(this.unwritten?.timer);
      this.gesture = this.unwritten = undefined;
      const state = parse(home);
      const { theme } = this.state;
      if (state.theme !== theme) {
        history.replaceState(null, "", serialise({ ...state, theme }, home));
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
      if (serialise(state, this.home) !== serialise(parse(this.home), this.home)) {
        history.pushState(null, "", serialise(state, this.home));
        this.gesture = gesture;
      }
    }
    this.adopt(state);
  }

  endGesture(): void {
    this.write();
    this.gesture = undefined;
  }

  /** Makes a change that is in links, but is no step. Of these, going back keeps only the theme. */
  amend(change: Partial<State>): void {
    this.write();
    this.preview(change);
    history.replaceState(null, "", serialise(this.state, this.home));
  }

  /** Chooses nothing within the report, for a link that starts afresh. The reader's tastes stay. */
  afresh(): State {
    const { theme, colour, chart, since, until, paused, only, labels } = this.state;
    return { ...defaults, theme, colour, chart, since, until, paused, only, labels: labels.filter(this.isServed) };
  }

  /** Shows a change without noting it, while a drag goes on. */
  preview(change: Partial<State>): void {
    this.adopt({ ...this.state, ...change });
  }

  private write(): void {
    if (this.unwritten) {
      clearTimeout(this.unwritten.timer);
      history.replaceState(null, "", serialise(this.unwritten.state, this.home));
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
