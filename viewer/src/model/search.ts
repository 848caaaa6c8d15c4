// The rule of the command's --focus. tests/viewer/search.test.mjs compares the two.
import type { FunctionInfo, OperationCost } from "../data/source";
import { kinds } from "./kinds";
import { markers } from "./markers";
import { partsOfLeaf, splitAtArgument } from "./names";

/** Or a step to an array's elements, which is no class of characters either. */
function isMarker(name: string): boolean {
  return markers.has(name) || /^\[('.*')?\]$/.test(name);
}

/** The parts between bars, if all are plain names, hooks or markers. Else they mean nothing alone, as in ^(get|put|set)$. */
function plainNames(text: string): string[] {
  // PHP source writes \App\Cart::total(), and its name is App\Cart::total.
  const names = text
    .replace(/\|$/, "")
    .split("|")
    .map((part) => part.replace(/^\\(?=.+\\)/, "").replace(/\(\)$/, ""));
  return names.every((name) => isMarker(name) || /^[^()[\]*+?^$]+(\(.*\))?$/.test(name)) ? names : [];
}

function namesMarker(text: string): boolean {
  return plainNames(text).some(isMarker);
}

/** As "[sql]" or "[sql] UPDATE", which is no class of characters. */
function namesKind(text: string): boolean {
  return kinds.has(/^\[(\w+)\](?: |$)/.exec(text)?.[1] ?? "");
}

/** PCRE takes a stray brace or bracket, and any escaped punctuation, as itself. The `u` flag refuses them. */
function fromPcre(text: string): string {
  const literal = (character: string): string => `\\u{${character.charCodeAt(0).toString(16)}}`;
  return text
    .replace(/\\([ -/:-@[-`{-~])/g, (_, character: string) => literal(character))
    .replace(/\\[pPu]\{[^}]*\}|\[[^\]]*\]|\{\d+(?:,\d*)?\}|([{}\]])/g, (whole, stray?: string) =>
      stray ? literal(stray) : whole,
    );
}

function compile(text: string, ignoreCase: boolean): RegExp | undefined {
  const source = text.replace(/^\(\?i\)/, "");
  try {
    return new RegExp(fromPcre(source), ignoreCase || text.startsWith("(?i)") ? "iu" : "u");
  } catch {
    return undefined;
  }
}

type Test = (subject: string) => boolean;

function testFor(text: string, ignoreCase: boolean): Test {
  const fold = (subject: string): string => (ignoreCase ? subject.toLowerCase() : subject);
  const plain = [text, ...plainNames(text)].map(fold);
  const pattern = namesMarker(text) || namesKind(text) ? undefined : compile(text, ignoreCase);
  return (subject) => plain.some((part) => fold(subject).includes(part)) || pattern?.test(subject) === true;
}

export interface Matches {
  /** 1 for each that matches. */
  marked: Uint8Array;
  /** Nothing matched as it was typed, so case was ignored, which --focus does not do. */
  anyCase: boolean;
}

function mark<Item>(items: Item[], text: string, matches: (item: Item, test: Test, index: number) => boolean): Matches {
  const attempt = (anyCase: boolean): Matches => {
    const test = testFor(text, anyCase);
    return { marked: Uint8Array.from(items, (item, index) => Number(matches(item, test, index))), anyCase };
  };
  const asTyped = attempt(false);
  return asTyped.marked.includes(1) || namesMarker(text) ? asTyped : attempt(true);
}

/** The kind counts only where the search starts with it, so that "cache" does not find every cache command. */
function subjectOfLeaf(leaf: string, text: string): string {
  return namesKind(text) ? leaf : partsOfLeaf(leaf)[1];
}

export function search(functions: FunctionInfo[], text: string): Matches | undefined {
  const triesFile = text.includes("/");
  return text === ""
    ? undefined
    : mark(functions, text, ({ name, file, origin }, test, fn) =>
        origin === "operation"
          ? test(subjectOfLeaf(name, text))
          : fn !== 0 && (test(name) || test(splitAtArgument(name)[0]) || (triesFile && file !== "" && test(file))),
      );
}

/** By their texts, their targets and the functions that ask for them. */
export function searchOperations(costs: OperationCost[], text: string): Matches | undefined {
  return text === ""
    ? undefined
    : mark(
        costs,
        text,
        ({ leaf, target, sites }, test) =>
          test(subjectOfLeaf(leaf, text)) ||
          (target !== "" && test(target)) ||
          sites.some(({ function: name }) => name !== null && test(name)),
      );
}
