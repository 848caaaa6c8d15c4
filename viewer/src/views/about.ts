import type { Label, Overview } from "../data/source";
import { type Child, el } from "../ui/dom";
import { amount, counted } from "../ui/format";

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

export function about(data: Overview): HTMLElement {
  const facts: Label[] = [
    ["Start", startTime(data)],
    [
      "Samples",
      `${counted(data.samples.wall, "sample")} of time, ${counted(data.samples.alloc, "sample")} of allocations`,
    ],
    ...data.facts,
    ["Source code", data.hasCode ? "Lines around samples inside functions are embedded" : "None is embedded"],
  ];
  return el(
    "div",
    "prose",
    el("section", {}, el("h3", {}, "Recording"), definitions(facts)),
    list("Warnings", data.warnings),
    list("What was coarsened", [
      `The time strip selects in steps of ${amount(data.bucketWidth, "time")}.`,
      ...data.coarsened,
    ]),
  );
}
