import type { Line, Overview, ReportType } from "../data/source";
import { type Child, el } from "../ui/dom";
import { amount } from "../ui/format";

export function definitions(entries: [Child, Child][]): HTMLElement {
  return el("dl", "definitions", ...entries.flatMap(([term, text]) => [el("dt", {}, term), el("dd", {}, text)]));
}

export function startTime({ start }: Overview): string {
  return new Date(start).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "long" });
}

function list(title: string, items: string[]): Child {
  return (
    items.length > 0 && el("section", {}, el("h3", {}, title), el("ul", {}, ...items.map((item) => el("li", {}, item))))
  );
}

export function isWarning([label]: Line): boolean {
  return label === "Warning";
}

export function about(data: Overview, { overview }: ReportType): HTMLElement {
  const facts: Line[] = [
    ["Start", startTime(data)],
    ...overview.filter((line) => !isWarning(line)),
    ...data.facts,
    ["Filters", data.filters || "None"],
    ["Source code", data.hasCode ? "Lines around samples inside functions are embedded" : "None is embedded"],
  ];
  return el(
    "div",
    "prose",
    el("section", {}, el("h3", {}, "Recording"), definitions(facts)),
    list(
      "Warnings",
      overview.filter(isWarning).map(([, text]) => text),
    ),
    list("What was coarsened", [
      `The time strip selects in steps of ${amount(data.bucketWidth, "time")}.`,
      ...data.coarsened,
    ]),
  );
}
