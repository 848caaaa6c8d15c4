// Wall time as CPU, SQL, HTTP and the rest.
import type { Split } from "../data/source";
import { el } from "./dom";
import { amount, percent } from "./format";
import { legend, swatch } from "./widgets";

const parts: [keyof Split, string][] = [
  ["cpu", "CPU"],
  ["sql", "SQL"],
  ["http", "HTTP"],
  ["rest", "Rest"],
];

export const restMeaning = "The rest is other operations, sleep, and waiting for a CPU.";

function figureOf(value: number | null, divisor: number): string {
  return value === null ? "not measured" : amount(value / divisor, "time");
}

/** Names only the parts that some split has measured. */
export function splitLegend(splits: Split[]): HTMLElement {
  const measured = parts.filter(([id]) => splits.some((split) => split[id] !== null));
  return legend(measured.map(([id, title]) => [`part-${id}`, title]));
}

/** Each part is as wide as its share. Its words give the times, divided by `divisor`. */
export function splitBar(split: Split, divisor = 1): HTMLElement {
  const total = parts.reduce((sum, [id]) => sum + (split[id] ?? 0), 0);
  const words = parts.map(([id, title]) => `${title} ${figureOf(split[id], divisor)}`).join(" · ");
  const segments = parts.map(([id]) => {
    const value = split[id] ?? 0;
    const style = `width: ${percent(value, total).replace("<", "")}; background-color: var(--part-${id})`;
    return value > 0 && el("span", { class: id, style }, el("span", {}, `${Math.round((100 * value) / total)}%`));
  });
  const look = split.sql === null ? "split unmeasured" : "split";
  return el("span", { class: look, role: "img", "aria-label": words, title: words }, ...segments);
}

/** The parts that have time, or were not measured. */
export function splitFigures(split: Split, divisor = 1): HTMLElement {
  const shown = parts.filter(([id]) => split[id] !== 0);
  return el(
    "span",
    "split-figures",
    ...shown.map(([id, title]) => el("span", {}, swatch(`part-${id}`), `${title} ${figureOf(split[id], divisor)}`)),
  );
}
