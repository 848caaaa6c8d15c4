import type { Label } from "../model/payload";
import type { Report } from "../model/report";
import { isGauge, sampleTypes } from "../model/types";
import type { Store } from "../state";
import { button, type Child, el } from "../ui/dom";
import { amount, counted } from "../ui/format";
import { bucketTime } from "../ui/ticks";
import { choices } from "../ui/widgets";
import type { Scene } from "./scene";

export function filterByLabel(store: Store, key: string, value: string | undefined): void {
  const labels = store.state.labels.filter(([other]) => other !== key);
  store.go({ labels: value === undefined ? labels : [...labels, [key, value]] });
}

export function clearFilters(store: Store): HTMLElement {
  return button("plain", () => store.go({ labels: [], time: [] }), "Clear the filters");
}

function chip(text: string, remove: () => void): HTMLElement {
  return button(
    { class: "chip", title: "Remove this filter" },
    remove,
    el("span", {}, text),
    el("b", { "aria-hidden": true }, "×"),
  );
}

/** A menu of labels, whose first entry stands for none. */
function labelMenu(
  name: string,
  first: string,
  labels: Label[],
  text: (label: Label) => string,
  choose: (label?: Label) => void,
): HTMLSelectElement {
  const menu = el(
    "select",
    { "aria-label": name },
    el("option", {}, first),
    ...labels.map((label) => el("option", {}, text(label))),
  );
  menu.addEventListener("change", () => choose(labels[menu.selectedIndex - 1]));
  return menu;
}

/** The menus of endpoints and labels. They can hold thousands of entries, and so are built once. */
export class LabelMenus {
  readonly element: HTMLElement;
  private readonly endpoints: Label[];
  private readonly endpointMenu: HTMLSelectElement;

  constructor(
    private readonly store: Store,
    report: Report,
  ) {
    const everything = { from: 0, to: report.data.bucketCount, contexts: report.contextsWith([]) };
    const labels = [...report.byLabel(sampleTypes[0], everything)].flatMap(([key, values]) =>
      values.map(([value]): Label => [key, value]),
    );
    const others = labels.filter(([key]) => key !== "endpoint");
    this.endpoints = labels.filter(([key]) => key === "endpoint");
    this.endpointMenu = labelMenu(
      "Endpoint",
      "All endpoints",
      this.endpoints,
      ([, value]) => value,
      (label) => filterByLabel(store, "endpoint", label?.[1]),
    );
    const otherMenu = labelMenu(
      "Label",
      "Filter by label",
      others,
      (label) => label.join(" = "),
      (label) => {
        otherMenu.selectedIndex = 0;
        if (label) {
          filterByLabel(store, ...label);
        }
      },
    );
    this.element = el("div", "menus", this.endpoints.length > 0 && this.endpointMenu, others.length > 0 && otherMenu);
  }

  update(): void {
    const chosen = this.store.state.labels.find(([key]) => key === "endpoint")?.[1];
    this.endpointMenu.selectedIndex = this.endpoints.findIndex(([, value]) => value === chosen) + 1;
  }
}

export function typeChoices({ store, report, type }: Scene): HTMLElement {
  const options = sampleTypes.map((option) => ({
    ...option,
    hint: `Show ${option.meaning}`,
    faint: !report.has(option),
  }));
  return choices("segments", "Type", options, type.id, (id) => store.go({ type: id }));
}

/** The total of the selection, and the filters that make it. */
export function selectionSummary({ store, report, type, selection }: Scene): Child[] {
  const { data } = report;
  const total = report.total(type, selection);
  const requests = Math.round(report.requestCount(selection));
  const timed = selection.to - selection.from < data.bucketCount;
  // The ends of a selection cut requests in two, which only many of them make up for.
  const each =
    requests > (timed ? 50 : 1) &&
    !isGauge(type) &&
    ` in ${counted(requests, "request")}, ${amount(total / requests, type.unit)} each`;

  return [
    el(
      "p",
      { class: "total", role: "status" },
      el("strong", {}, amount(total, type.unit)),
      `${type.unit === "count" ? "" : " of"} ${type.meaning}`,
      each,
    ),
    timed &&
      chip(`${bucketTime(data, selection.from)} to ${bucketTime(data, selection.to)}`, () => store.go({ time: [] })),
    ...store.state.labels.map(([key, value]) => chip(`${key} = ${value}`, () => filterByLabel(store, key, undefined))),
  ];
}
