import type { Overview, SampleType } from "../data/source";
import { noRequest, type Store } from "../state";
import { button, type Child, el } from "../ui/dom";
import { amount, counted } from "../ui/format";
import { Picker } from "../ui/picker";
import { bucketTime } from "../ui/ticks";
import { choices } from "../ui/widgets";
import type { Scene, Setting } from "./scene";

const allEndpoints = "All endpoints";

export function filterByLabel(store: Store, key: string, value: string | undefined): void {
  const labels = store.state.labels.filter(([other]) => other !== key);
  store.go({ labels: value === undefined ? labels : [...labels, [key, value]], ...noRequest });
}

export function clearFilters(store: Store): HTMLElement {
  return button("plain", () => store.go({ labels: [], time: [], heap: "" }), "Clear the filters");
}

function chip(text: string, remove: () => void): HTMLElement {
  return button(
    { class: "chip", title: "Remove this filter" },
    remove,
    el("span", {}, text),
    el("b", { "aria-hidden": true }, "×"),
  );
}

/** The menus of endpoints and labels. */
export class LabelMenus {
  readonly element: HTMLElement;
  readonly endpoints: Picker;

  constructor(
    private readonly store: Store,
    { labels }: Overview,
  ) {
    const endpoints = labels
      .filter(([key]) => key === "endpoint")
      .map((label) => ({ text: label[1], choose: () => filterByLabel(store, ...label) }));
    const oneHost = labels.filter(([key]) => key === "host").length === 1;
    const others = labels
      .filter(([key]) => key !== "endpoint" && !(key === "host" && oneHost))
      .map((label) => ({ text: label.join(" = "), choose: () => filterByLabel(store, ...label) }));
    const all = { text: allEndpoints, choose: () => filterByLabel(store, "endpoint", undefined) };
    const otherMenu = new Picker("Label", others);
    otherMenu.text = "Filter by label";
    this.endpoints = new Picker("Endpoint", [all, ...endpoints]);
    this.element = el(
      "div",
      "menus",
      endpoints.length > 0 && this.endpoints.element,
      others.length > 0 && otherMenu.element,
    );
  }

  update(): void {
    this.endpoints.text = this.store.state.labels.find(([key]) => key === "endpoint")?.[1] ?? allEndpoints;
  }
}

export function typeChoices({ store, overview, type }: Setting): HTMLElement {
  const options = overview.types.map((option) => ({
    ...option,
    hint: `Show ${option.meaning}`,
    faint: !option.present,
  }));
  return choices("segments", "Type", options, type.id, (id) => store.go({ type: id }));
}

/** As "No waiting time", "1 exception", "5 MiB read" or "2.00 s of CPU time". */
function totalInWords(total: number, { unit, meaning }: SampleType): [figure: string, rest: string] {
  const figure = total === 0 ? "No" : amount(total, unit);
  if (unit === "bytes" && total > 0 && meaning.startsWith("bytes ")) {
    return [figure, meaning.slice("bytes".length)];
  }
  const noun = figure === "1" ? meaning.replace(/s$/, "") : meaning;
  return [figure, unit === "count" || total === 0 ? ` ${noun}` : ` of ${noun}`];
}

/** The total of the selection, and the filters that make it. */
export function selectionSummary({ store, overview, type, selection, sums }: Scene): Child[] {
  const { total } = sums;
  const requests = Math.round(sums.requestCount);
  const timed = selection.to - selection.from < overview.bucketCount;
  const [figure, rest] = type.recorded ? totalInWords(total, type) : ["Not recorded", `: ${type.meaning}`];
  // The ends of a selection cut requests in two, which only many of them make up for.
  const many = requests > (timed ? 50 : 1) && !type.level && type.recorded;
  const each = total / requests;

  return [
    el(
      "p",
      { class: "total", role: "status" },
      el("strong", {}, figure),
      rest,
      many && ` in ${counted(requests, "request")}`,
      many && (type.unit === "count" ? each >= 0.005 : each >= 0.5) && `, ${amount(each, type.unit)} each`,
    ),
    timed &&
      chip(`${bucketTime(overview, selection.from)} to ${bucketTime(overview, selection.to)}`, () =>
        store.go({ time: [], ...noRequest }),
      ),
    ...store.state.labels.map(([key, value]) => chip(`${key} = ${value}`, () => filterByLabel(store, key, undefined))),
  ];
}
