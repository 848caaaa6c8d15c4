// What the server is asked for a state. All else in the state is worked out in the page.
import type { Label } from "../data/source";
import type { Range, State } from "../state";
import { moment } from "../ui/format";
import { type Extent, presets, rangeInWords, rangeOf, seconds, timeOf } from "./range";
import type { Parameters } from "./server";

/** These choose among a request's samples, which the page does by itself, and not among requests. */
const sampleKeys = ["exception", "operation.kind", "io.kind"];

/** The server knows neither the page's "[other]", nor a text whose control characters were spelled out for it. */
export function isServed([key, value]: Label): boolean {
  return !sampleKeys.includes(key) && !key.includes("=") && value !== "[other]" && !/\\x[\dA-F]{2}/.test(key + value);
}

export function isComparing({ before, after }: State): boolean {
  return before.length > 0 || after.length > 0;
}

export function labelOf(text: string): Label {
  const at = text.indexOf("=");
  return [text.slice(0, at), text.slice(at + 1)];
}

export function labelParameters({ labels }: State): Parameters {
  return labels.filter(isServed).map((label) => ["label", label.join("=")]);
}

/** Changes when the reader wants other data, and not as time passes. */
export function questionKey(state: State): string {
  const { since, until, only, before, after, type } = state;
  return JSON.stringify([labelParameters(state), only, isComparing(state) ? [before, after, type] : [since, until]]);
}

/** The ends of a side's selector, if it is a range. An open end is "". */
function endsOf(selector: string): string[] | undefined {
  return selector.includes("=") || !selector.includes("..") ? undefined : selector.split("..");
}

export function rangeSelector([from, to]: Range): string {
  return `@${seconds(from)}..@${seconds(to)}`;
}

/** A side of a comparison, as "version 1.4" or "14:00:00 to 15:00:00". */
export function sideInWords(selectors: string[]): string {
  const inWords = (selector: string): string => {
    const ends = endsOf(selector);
    if (!ends) {
      const [key, value] = labelOf(selector);
      return value === "" ? "" : `${key} ${value}`;
    }
    const [from, to] = ends.map((end) => (end.startsWith("@") ? timeOf(end, 0) : undefined));
    if (from !== undefined && to !== undefined) {
      return rangeInWords([from - (from % 1000), to - (to % 1000)]);
    }
    return from !== undefined && ends[1] === "" ? `since ${moment(from - (from % 1000))}` : selector;
  };
  return selectors.map(inWords).filter(Boolean).join(", ") || "all";
}

/** A state's question at one moment. */
export interface Query {
  key: string;
  state: State;
  range: Range;
  /** The moment that its answer goes up to, at most. */
  present: number;
  /** More data can still come into it. */
  open: boolean;
  parameters: Parameters;
  /** The same, with an end. */
  fixed: Parameters;
  words: string;
}

export function queryOf(state: State, extent: Extent, live: boolean): Query {
  const { since, until, paused, only, before, after, type } = state;
  const range = rangeOf(state, extent);
  const present = timeOf(paused, extent.present) ?? extent.present;
  const parameters = labelParameters(state);
  const add = (name: string, ...values: string[]): void =>
    values.forEach((value) => value !== "" && parameters.push([name, value]));
  // The last second of a range reaches the spool late.
  const isOpen = (end: number | undefined): boolean => live && (end === undefined || end > extent.present - 3000);
  let end: number | undefined;
  let open: boolean;
  let subject: string;
  add("request", only);
  if (isComparing(state)) {
    add("before", ...before);
    add("after", ...after);
    add("type", type);
    open = [before, after].some((side) => {
      const last = side.map(endsOf).find(Boolean)?.[1] ?? "";
      return isOpen(last.startsWith("@") ? timeOf(last, 0) : undefined);
    });
    subject = `${sideInWords(before)} → ${sideInWords(after)}`;
  } else {
    add("since", since === "all" ? "" : `@${seconds(range[0])}`);
    end = until === "" ? undefined : range[1];
    open = isOpen(end);
    const preset = until === "" && paused === "" ? presets.find(({ id }) => id === since) : undefined;
    subject = preset?.words ?? rangeInWords(range);
  }
  const fixed: Parameters =
    end === undefined && !live ? parameters : [...parameters, ["until", `@${seconds(end ?? present)}`]];
  const filters = [...state.labels.filter(isServed).map((label) => label.join(" = ")), only && `request ${only}`];
  return {
    ...{ key: questionKey(state), state, range, present, open, fixed },
    parameters: end === undefined && paused === "" ? parameters : fixed,
    words: [subject, ...filters].filter(Boolean).join(" · "),
  };
}

/** The change of state that makes a link show the same data later. */
export function fixing({ state, range, present, open }: Query): Partial<State> {
  if (!open && (isComparing(state) || state.until === "")) {
    return {};
  }
  return isComparing(state)
    ? { paused: seconds(present) }
    : { since: state.since === "all" ? "all" : seconds(range[0]), until: seconds(range[1]), paused: "" };
}

/** The filters that keep what a query has, or what the later side of its comparison has. */
export function filtersOf({ state, parameters }: Query): Parameters {
  const ofSide = state.after.flatMap((selector): Parameters => {
    const ends = endsOf(selector);
    return ends
      ? [
          ["since", ends[0]],
          ["until", ends[1]],
        ]
      : [["label", selector]];
  });
  const own = parameters.filter(([name]) => name === "label" || !isComparing(state));
  return [...own, ...ofSide].filter(([, value]) => value !== "");
}
