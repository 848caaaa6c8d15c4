import type { FunctionInfo } from "../data/source";
import { type NamedFunction, partsOfLeaf, splitAtColumns } from "../model/names";
import { button, type Child, el } from "./dom";

export interface Choice {
  id: string;
  label: string;
  hint?: string;
  /** There is nothing behind it, but choosing it says why. */
  faint?: boolean;
}

/** A row of buttons of which one is pressed. */
export function choices(
  look: string,
  name: string,
  options: Choice[],
  chosen: string,
  choose: (id: string) => void,
): HTMLElement {
  const buttons = options.map(({ id, label, hint, faint }) =>
    button(
      { "aria-pressed": id === chosen, "data-key": `${name}:${id}`, title: hint, class: faint ? "faint" : undefined },
      () => choose(id),
      label,
    ),
  );
  return el("div", { class: look, role: "group", "aria-label": name }, ...buttons);
}

export function emptyState(title: string, explanation: string, action?: HTMLElement): HTMLElement {
  return el("div", "empty", el("h2", {}, title), el("p", {}, explanation), action);
}

export function swatch(colour: string): HTMLElement {
  return el("i", { class: "swatch", style: `background: var(--${colour})` });
}

export function legend(entries: [colour: string, label: string][]): HTMLElement {
  return el(
    "ul",
    { class: "legend", "aria-label": "Legend" },
    ...entries.map(([colour, label]) => el("li", {}, swatch(colour), label)),
  );
}

const origins: [string, string][] = [
  ["application", "Application"],
  ["vendor", "Vendor"],
  ["built-in", "Built-in"],
  ["engine", "Engine"],
];

export function originLegend(withOperations: boolean): [string, string][] {
  return withOperations ? [...origins, ["operation", "Operation"]] : origins;
}

/** An operation's text on one line. Where room is short, it loses a query's columns first, and then its end. */
export function operationText(text: string): HTMLElement {
  const [head, columns, rest] = splitAtColumns(text);
  return el(
    "span",
    { class: "statement", title: text },
    columns !== "" && el("span", "head", head),
    columns !== "" && el("span", "columns", columns),
    el("span", {}, rest),
  );
}

/** A function's name, with the namespace faint, and cut first where room is short. */
export function functionName({ name, short, origin }: NamedFunction): HTMLElement {
  if (origin === "operation") {
    return el("span", { class: "name", title: name }, swatch(origin), operationText(partsOfLeaf(name)[1]));
  }
  return el(
    "span",
    { class: "name", title: name },
    swatch(origin),
    el("span", {}, el("bdi", { dir: "ltr" }, el("span", "prefix", name.slice(0, -short.length)), short)),
  );
}

export function place({ file, line }: FunctionInfo): string {
  return file !== "" && line > 0 ? `${file}:${line}` : file;
}

export function shareStyle(share: number): string {
  return `--share: ${(100 * Math.min(1, share || 0)).toFixed(1)}%`;
}

/** Text over a bar that fills `share` of its width. */
export function bar(share: number, ...children: Child[]): HTMLElement {
  return el("span", { class: "bar", style: shareStyle(share) }, ...children);
}

export function figures(entries: [label: string, value: string][]): HTMLElement {
  return el(
    "dl",
    "figures",
    ...entries.map(([label, value]) => el("div", {}, el("dt", {}, label), el("dd", {}, value))),
  );
}

/** A heading that says what its figures are of. */
export function scopedHeading(title: string, scope: string): HTMLElement {
  return el("div", "heading", el("h2", {}, title), el("span", { class: "scope text", title: scope }, scope));
}

/** A line for the terminal. One click selects all of it. */
export function command(line: string): HTMLElement {
  return el("code", { class: "command text", title: line }, line);
}
