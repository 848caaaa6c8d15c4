import type { Label, SampleType } from "../data/source";
import { noRequest, type Store } from "../state";
import { button, type Child, el } from "../ui/dom";
import { amount, counted } from "../ui/format";
import { Picker } from "../ui/picker";
import { bucketTime } from "../ui/ticks";
import { choices } from "../ui/widgets";
import type { Scene, Setting } from "./scene";

export function filterByLabel(store: Store, key: string, value: string | undefined): void {
  const labels = store.state.labels.filter(([other]) => other !== key);
  store.go({ labels: value === undefined ? labels : [...labels, [key, value]], ...noRequest });
}

export function clearFilters(store: Store): HTMLElement {
  return button("plain", () => store.go({ labels: [], time: [], heap: "", only: "" }), "Clear the filters");
}

function chip(text: string, remove: () => void): HTMLElement {
  return button(
    { class: "chip", "data-key": `chip:${text}`, title: "Remove this filter" },
    remove,
    el("span", {}, text),
    el("b", { "aria-hidden": true }, "×"),
  );
}

export function labelChips(store: Store): HTMLElement[] {
  const { labels, only } = store.state;
  return [
    ...labels.map(([key, value]) => chip(`${key} = ${value}`, () => filterByLabel(store, key, undefined))),
    ...(only !== "" ? [chip(`Request ${only}`, () => store.go({ only: "" }))] : []),
  ];
}

/** The menus of labels. Endpoints have their own, and so can other keys. */
export class LabelMenus {
  readonly endpoints: Picker;
  /** The menus of the given keys, which stand apart. */
  readonly scopes: HTMLElement;
  private readonly own: Map<string, Picker>;
  private readonly rest = new Picker("Label", () =>
    this.others().map((label) => ({ text: label.join(" = "), choose: () => filterByLabel(this.store, ...label) })),
  );
  private labels: Label[] = [];

  /** `seekEndpoints` is for a page that may know only some. It is called as their menu opens. */
  constructor(
    private readonly store: Store,
    keys: string[] = [],
    private readonly seekEndpoints?: () => void,
  ) {
    this.endpoints = this.menuOf("endpoint");
    this.own = new Map(keys.map((key) => [key, this.menuOf(key)]));
    this.scopes = el("div", "menus", ...[...this.own.values()].map(({ element }) => element));
    this.own.set("endpoint", this.endpoints);
    this.update([]);
    this.rest.text = "Filter by label";
  }

  /** Moving them would close an open one, so they stay if they are there. */
  placeIn(parent: HTMLElement): void {
    if (this.rest.element.parentElement !== parent) {
      parent.append(this.endpoints.element, this.rest.element);
    }
  }

  update(labels: Label[]): void {
    this.labels = labels;
    for (const [key, menu] of this.own) {
      const chosen = this.store.state.labels.find(([other]) => other === key)?.[1];
      const count = this.valuesOf(key).length;
      menu.text = chosen ?? `All ${key}s`;
      menu.element.hidden = menu === this.endpoints ? count === 0 && !this.seekEndpoints : count < 2;
    }
    this.rest.element.hidden = this.others().length === 0;
  }

  private valuesOf(wanted: string): string[] {
    return this.labels.filter(([key]) => key === wanted).map(([, value]) => value);
  }

  private others(): Label[] {
    const oneHost = this.valuesOf("host").length === 1;
    return this.labels.filter(([key]) => !this.own.has(key) && !(key === "host" && oneHost));
  }

  private menuOf(key: string): Picker {
    return new Picker(key[0].toUpperCase() + key.slice(1), () => {
      if (key === "endpoint") {
        this.seekEndpoints?.();
      }
      return [undefined, ...this.valuesOf(key)].map((value) => ({
        text: value ?? `All ${key}s`,
        choose: () => filterByLabel(this.store, key, value),
      }));
    });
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
    ...labelChips(store),
  ];
}
