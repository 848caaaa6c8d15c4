// Who keeps the memory. The command has cut the paths into rows, and they are of the whole report.
import type { Heap, Keeper, Keepers } from "../data/source";
import type { State } from "../state";
import { button, type Child, el } from "../ui/dom";
import { amount, counted, percent, signed } from "../ui/format";
import { bar } from "../ui/widgets";
import { howToSnapshot, probeWasOff } from "./empty";
import { siteLabel } from "./groups";
import { isPartOfReport, type Setting, typeOf } from "./scene";

/** More would put the curves out of reach. */
const firstShown = 8;

/** A table, and the selection in which the flame graph has its snapshots. */
interface Shown extends Setting {
  name: string;
  keepers: Keepers;
  time: number[];
}

function link({ store, name }: Shown, key: string, hint: string, to: Partial<State>, content: Child): HTMLElement {
  return button(
    { title: hint, "data-key": `${name}:${key}` },
    () => store.go({ ...store.afresh(), view: "flame", ...to }),
    content,
  );
}

/** A line breaks before a step, and not inside its arrow. */
function breakable(path: string): HTMLElement {
  const parts = path.split(/(->|\[)/);
  return el(
    "code",
    {},
    ...parts.flatMap((part, i): Child[] => (i % 2 ? [el("wbr"), el("span", "joint", part)] : [part])),
  );
}

function pathOf(shown: Shown, { path, brief, steps }: Keeper): HTMLElement {
  const text = breakable(brief);
  const to = { type: "retained", zoom: steps, time: shown.time };
  return steps.length > 0 ? link(shown, path, `${path}\nShow it in the flame graph`, to, text) : text;
}

function factsOf(shown: Shown, { path, holds, site, endpoint }: Keeper): HTMLElement {
  const to = { type: "heap", graph: "around", fn: site?.function ?? "" };
  return el(
    "p",
    "facts",
    holds !== "" && el("span", "holds", holds),
    site !== null &&
      el("span", "line", "allocated at ", link(shown, `site:${path}`, "Show it in the live heap", to, siteLabel(site))),
    endpoint !== null && shown.overview.jobCount > 0 && el("span", "job", "in job ", el("b", {}, endpoint)),
  );
}

function growthOf({ keepers }: Shown, { growth, rate, perEndpoint, endpoint, remainder }: Keeper): Child {
  if (growth === null || growth === 0) {
    return false;
  }
  // The remainders keep to one line each.
  const each = remainder ? 0 : Math.round(rate ?? 0);
  const unit = keepers.jobs > 0 ? "job" : "second";
  return el(
    "span",
    "lines",
    el("span", {}, signed(growth, "bytes")),
    each !== 0 &&
      el(
        "small",
        { title: perEndpoint ? `Per job of ${endpoint ?? ""}` : undefined },
        `${signed(each, "bytes")} per ${unit}`,
      ),
  );
}

function rowOf(shown: Shown, keeper: Keeper): HTMLElement {
  const { keepers } = shown;
  const { bytes, shared_with: other, remainder } = keeper;
  // Not every remainder is a part of the heap.
  const share = remainder ? 0 : bytes / keepers.bytes;
  return el(
    "tr",
    {},
    el(
      "td",
      {},
      pathOf(shown, keeper),
      factsOf(shown, keeper),
      other !== null && el("p", "shared warning", "Shared with ", breakable(other), ", and counted once"),
    ),
    el(
      "td",
      { class: "figure", title: share > 0 ? `${percent(share, 1)} of the heap` : undefined },
      bar(share, amount(bytes, "bytes")),
    ),
    keepers.paired > 0 && el("td", "figure", growthOf(shown, keeper)),
  );
}

function tableOf(shown: Shown): HTMLElement {
  const { rows, paired, leftOut } = shown.keepers;
  const across = (tag: "th" | "td", content: Child): HTMLElement =>
    el("tr", {}, el(tag, { colspan: paired > 0 ? 3 : 2 }, content));
  const [named, remainders] = [false, true].map((wanted) =>
    rows.filter(({ remainder }) => remainder === wanted).map((keeper) => rowOf(shown, keeper)),
  );
  const { unfolded } = shown.store;
  const rest = unfolded.has(shown.name) ? [] : named.splice(firstShown);
  const showRest = (): void => {
    unfolded.add(shown.name);
    more.replaceWith(...rest);
    rest[0].querySelector("button")?.focus();
  };
  const more = across(
    "td",
    button(
      { class: "more", "data-key": `${shown.name}:more` },
      showRest,
      `Show ${counted(rest.length, "more keeper")}`,
    ),
  );
  const unlisted = `No room for ${counted(leftOut.count, "smaller keeper")}, with ${amount(leftOut.bytes, "bytes")}`;
  return el(
    "table",
    { class: "keepers", "aria-label": shown.name },
    el(
      "thead",
      {},
      el("tr", {}, el("th", {}, "Kept by"), el("th", "figure", "Size"), paired > 0 && el("th", "figure", "Growth")),
    ),
    el("tbody", {}, ...named, rest.length > 0 && more, leftOut.count > 0 && across("td", el("span", "hint", unlisted))),
    remainders.length > 0 && el("tbody", "remainders", across("th", "Remainders"), ...remainders),
  );
}

function basisOf({ heaps, paired, jobs, duration }: Keepers): string {
  if (paired === 0) {
    return "Growth needs a second snapshot of the same heap.";
  }
  const which = heaps === 1 ? "" : paired === heaps ? " of each heap" : `, in ${amount(paired, "count")} of the heaps`;
  const span = jobs > 0 ? counted(jobs, "job") : amount(duration, "time");
  const kind = jobs > 0 ? " Where a row names a job, its rate counts only that kind." : "";
  return `Growth is over the ${span} between the first and the last snapshot${which}.${kind}`;
}

function whyNone({ overview }: Setting, chosen?: Heap): string {
  const { recorded, probe } = typeOf(overview, "retained");
  const which = chosen && overview.keepers ? "of this process" : "in this report";
  return `No snapshot ${which} says who keeps it. ${recorded ? "" : `${probeWasOff(probe)} `}${howToSnapshot}`;
}

/** Of the chosen heap, or of all. */
export function keepersOf({ overview }: Setting, chosen?: Heap): Keepers | null {
  return (chosen ?? overview).keepers;
}

export function keepersTitle(keepers: Keepers | null): string {
  const what = keepers ? `: ${amount(keepers.bytes, "bytes")} in ${counted(keepers.heaps, "heap")}` : "";
  return `Who keeps the memory${what}`;
}

export function keepersSection(setting: Setting, chosen?: Heap): Child[] {
  const keepers = keepersOf(setting, chosen);
  if (!keepers) {
    return [el("p", "hint", whyNone(setting, chosen))];
  }
  return [
    isPartOfReport(setting) && el("p", "warning", "These rows are of the whole report, whatever is selected."),
    tableOf({ ...setting, name: "Keepers", keepers, time: [] }),
    el("p", "hint", basisOf(keepers)),
  ];
}

/** A thread's later snapshots would take this one's place in the flame graph, so its links select its time. */
export function keepersAtDeath(setting: Setting, keepers: Keepers & { bucket: number }): HTMLElement {
  return tableOf({ ...setting, name: "Keepers at the death", keepers, time: [keepers.bucket, keepers.bucket + 1] });
}
