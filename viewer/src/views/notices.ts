// What a reader must know before trusting a report's figures.
import { button, type Child, el } from "../ui/dom";
import { counted } from "../ui/format";
import { legend } from "../ui/widgets";
import { isWarning } from "./about";
import type { Setting } from "./scene";
import { seriesLook } from "./strip";

/** Short ones, which stand beside the total. */
export function notices({ store, overview, type }: Setting): Child[] {
  const { deathCount, growth, coarsened } = overview;
  const toMemory = (text: string): Child =>
    button({ class: "link warning", "data-key": text }, () => store.go({ view: "memory" }), text);
  return [
    deathCount > 0 && toMemory(`${counted(deathCount, "death")} at the memory limit`),
    (growth.per_request ?? growth.per_second) !== null && toMemory("The heap keeps growing"),
    type.level &&
      overview.heaps.length > 1 &&
      el("span", "hint", "Adds one snapshot of each process, even of those that ended"),
    type.probe === "operations" &&
      type.recorded &&
      !overview.hasAllOperations &&
      el("span", "warning", "Some processes did not record this"),
    coarsened.length > 0 &&
      button(
        { class: "link", title: coarsened.join("\n"), "data-key": "coarsened" },
        () => store.go({ view: "about" }),
        "Some detail was coarsened",
      ),
    type.series.length > 1 && legend(type.series.map((name) => seriesLook(name, type))),
  ];
}

/** The terminal's lines on the sampling, its cost and history, and its warnings. They are of the whole report. */
export function caveats({ type }: Setting): Child[] {
  const sampling = ["Samples", "Trigger", "Overhead"]
    .flatMap((wanted) => type.overview.filter(([label]) => label === wanted))
    .map((line) => line.join(": "))
    .join(" · ");
  return [
    sampling !== "" && el("p", "hint", sampling),
    ...type.overview
      .filter(([label]) => label === "History")
      .map(([label, text]) => el("p", "hint", el("b", {}, label), ` ${text}`)),
    ...type.overview.filter(isWarning).map(([, text]) => el("p", "warning", text)),
  ];
}
