import type { FunctionInfo } from "../data/source";
import { markers } from "../model/markers";
import { lineCosts } from "../model/stacks";
import { type Child, el } from "../ui/dom";
import { amount, percent } from "../ui/format";
import type { Scene } from "./scene";

// A report holds scattered lines, not files, so each is coloured by itself.
const keywords =
  "abstract array as break case catch class clone continue default do echo else elseif false final finally fn for foreach " +
  "function if include instanceof match new null private protected public require return static switch throw true try use while yield";
const syntax = new RegExp(
  [
    String.raw`(?<comment>(?:\/\/|#(?!\[)|^\s*\*[ /]).*|\/\*.*?(?:\*\/|$))`,
    String.raw`(?<string>"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')`,
    String.raw`(?<arrow>\??->\w*)`,
    String.raw`(?<variable>\$\w+)`,
    String.raw`(?<keyword>(?<!::)\b(?:${keywords.replaceAll(" ", "|")})\b)`,
  ].join("|"),
  "g",
);

function coloured(text: string): Child[] {
  const parts: Child[] = [];
  let at = 0;
  for (const match of text.matchAll(syntax)) {
    const kind = Object.entries(match.groups ?? {}).find(([, found]) => found)?.[0];
    parts.push(text.slice(at, match.index), el("span", { class: kind }, match[0]));
    at = match.index + match[0].length;
  }
  return [...parts, text.slice(at)];
}

/** A long line wraps under its own indentation. */
function codeCell(text: string): HTMLElement {
  const code = text.trimStart();
  return el(
    "td",
    { class: "code", style: `padding-left: ${(text.length - code.length) / 2 + 3}ch` },
    ...coloured(code),
  );
}

function whyNoSource({ overview, code }: Scene, { name, file }: FunctionInfo): string {
  if (name === file) {
    return "Top-level code is never embedded, because configuration files keep their secrets there.";
  }
  const remedy = overview.served === undefined ? "make the report" : "start the server";
  if (!overview.hasCode) {
    return `To see the code beside its cost, ${remedy} with --source.`;
  }
  switch (code) {
    case "unreadable":
      return `The file could not be read. If the code is elsewhere now, ${remedy} with --map FROM=TO.`;
    case "changed":
      return "The function was not found at its recorded line. The file may have changed since.";
    default:
      return "This function's source is not embedded.";
  }
}

/** The cost of a function's lines, beside their text where the report has it. */
export function annotatedSource(scene: Scene): Child[] {
  const { type, weights, fn, code } = scene;
  const info = weights.tree.functions[fn];
  if (info.file === "") {
    return [
      el(
        "p",
        "hint",
        info.origin === "built-in"
          ? "A built-in function has no PHP source."
          : (markers.get(info.name) ?? "This frame has no PHP source."),
      ),
    ];
  }
  const texts = new Map(Array.isArray(code) ? code : []);
  const costs = new Map(lineCosts(weights.tree.stacks, weights.byStack, fn).map((cost) => [cost.line, cost]));
  const numbers = [...new Set([...texts.keys(), ...costs.keys()])].sort((a, b) => a - b);
  const indent = Math.min(...[...texts.values()].map((text) => text.search(/\S/)).filter((at) => at >= 0));

  const most = Math.max(...[...costs.values()].map(({ total }) => total));
  const rows = numbers.map((number, i) => {
    const cost = costs.get(number);
    const share = cost ? cost.total / weights.functionTotal[fn] : 0;
    const attributes = {
      "data-heaviest": cost?.total === most ? "" : undefined,
      class: i > 0 && numbers[i - 1] !== number - 1 ? "after-gap" : undefined,
      style: `--heat: ${cost ? (10 + 55 * share).toFixed(0) : 0}%`,
      title:
        cost &&
        `${percent(cost.total, weights.functionTotal[fn])} of the function; ${amount(cost.self, type.unit)} in the line itself`,
    };
    return el(
      "tr",
      attributes,
      el("td", "cost", cost && amount(cost.total, type.unit)),
      el("td", "number", number > 0 ? String(number) : "?"),
      codeCell(texts.get(number)?.slice(indent) ?? ""),
    );
  });
  return [
    rows.length > 0 && el("div", "source", el("table", { "aria-label": "Cost by line" }, ...rows)),
    texts.size === 0 && el("p", "hint", whyNoSource(scene, info)),
  ];
}
