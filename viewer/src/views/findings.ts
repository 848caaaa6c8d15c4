// What the command found to fix, and where the page shows more of each. Findings are of the whole report.
import type { Diagnosis, Finding, Overview } from "../data/source";
import type { State, Store } from "../state";
import { button, type Child, el } from "../ui/dom";
import { amount, counted, percent } from "../ui/format";
import { command } from "../ui/widgets";
import { siteLabel } from "./groups";
import { selecting } from "./operations";

/** Where a kind of finding leads. */
interface Lead {
  label: string;
  state: Partial<State>;
  /** The type in which its line has its cost. */
  type: string;
  /** Its evidence is of whole processes, so its endpoint is not selected. */
  wide?: boolean;
}

/** More would put the endpoints out of reach. */
const firstShown = 6;

const toOperation: Lead = { label: "Show the operation", state: { view: "operations" }, type: "wall" };
const toRequests: Lead = { label: "Show the slowest requests", state: { view: "requests" }, type: "wall" };

function toGraph(search: string): Lead {
  return { label: "Show it in the flame graph", state: { view: "flame", search }, type: "wall" };
}

const leads = new Map<string, Lead>([
  // Many quick calls may have no sample.
  ["repeated_operation", { ...toOperation, type: "operations" }],
  ["slow_operation", toOperation],
  ["lock", toOperation],
  ["tail", toRequests],
  ["overloaded", { label: "Show the CPU time alone", state: { view: "flame", type: "cpu" }, type: "cpu" }],
  ["leak", { label: "Show the heap", state: { view: "memory" }, type: "heap", wide: true }],
  ["memory_limit", { label: "Show the deaths", state: { view: "memory" }, type: "heap-peak", wide: true }],
  ["exceptions", { label: "Show who throws", state: { view: "flame", type: "exceptions" }, type: "exceptions" }],
  ["gc", toGraph("[gc]|gc_collect_cycles")],
  ["compilation", toGraph("[compile]")],
  ["autoloading", toGraph("(?i)autoload|classloader")],
]);

function stakeOf({ time, share, bytes, count }: Finding): [figure: string, note: string] {
  if (time !== null) {
    return [amount(time, "time"), `${percent(share ?? 0, 1)} of all time`];
  }
  if (bytes !== null) {
    return [amount(bytes, "bytes"), "of memory"];
  }
  return count !== null ? [amount(count, "count"), "thrown"] : ["", "cost not measured"];
}

function findingItem(store: Store, { labels }: Overview, finding: Finding): HTMLElement {
  const { code, title, text, owner, endpoint, subject, function: fn } = finding;
  const { label, state, type, wide } = leads.get(code) ?? toGraph("");
  const [figure, note] = stakeOf(finding);
  const within = labels.filter(([key, value]) => !wide && key === "endpoint" && value === endpoint);
  const go = (to: Partial<State>): void => {
    const start = store.afresh();
    const kept = start.labels.filter(([key]) => key !== "endpoint" || within.length === 0);
    store.go({ ...start, type: "wall", labels: [...kept, ...within], ...to });
  };
  // Its text and its command have figures and times, which new data changes.
  const identity = JSON.stringify([code, fn, finding.line, subject, endpoint]);
  const link = (look: string, hint: string | undefined, to: Partial<State>, content: Child): HTMLElement =>
    button({ class: look, title: hint, "data-key": `${look}:${identity}` }, () => go(to), content);
  return el(
    "li",
    { "data-code": code },
    el("div", "stake", el("strong", {}, figure), el("small", {}, note)),
    el(
      "div",
      "heading",
      el("h3", {}, title),
      fn !== null &&
        link(
          "site",
          "Show this line, and its function's callers and callees",
          { view: "flame", graph: "around", type, fn },
          siteLabel(finding),
        ),
      owner !== null && el("span", { class: "owner text", title: "The owner of that line" }, owner),
    ),
    el("p", "evidence", text),
    el(
      "div",
      "leads",
      link("lead", undefined, { ...state, ...(subject && state.view === "operations" && selecting(subject)) }, label),
      command(finding.command),
    ),
  );
}

function verdict({ enough_data, findings_doubt: doubt }: Diagnosis): HTMLElement {
  return enough_data
    ? el(
        "div",
        "verdict sound",
        el("h3", {}, "Nothing stands out"),
        el(
          "p",
          {},
          "None of the faults that Sonde looks for is large enough to name. The flame graph shows where the time goes.",
        ),
        doubt !== null && el("p", "warning", doubt),
      )
    : el(
        "div",
        "verdict",
        el("h3", {}, "Too little data"),
        el("p", {}, doubt ?? "", " Record for longer, or at a higher rate."),
      );
}

export function findingList(store: Store, overview: Overview): Child[] {
  const { findings: all, findings_doubt: doubt } = overview.diagnosis;
  if (all.length === 0) {
    return [verdict(overview.diagnosis)];
  }
  const items = all.map((one) => findingItem(store, overview, one));
  const rest = store.unfolded.has("findings") ? [] : items.splice(firstShown);
  const list = el("ol", { class: "findings", "aria-label": "Findings" }, ...items);
  const showRest = (): void => {
    store.unfolded.add("findings");
    list.append(...rest);
    more.remove();
    rest[0].querySelector("button")?.focus();
  };
  const more = el(
    "div",
    {},
    button({ class: "more", "data-key": "more" }, showRest, `Show ${counted(rest.length, "more finding")}`),
  );
  return [list, rest.length > 0 && more, doubt !== null && el("p", "warning", doubt)];
}
