// The rule of the command's --focus. tests/viewer/search.test.mjs compares the two.
import type { FunctionInfo } from "../data/source";
import { markers } from "./markers";

/** The parts between bars, if all are plain names or markers. Else they mean nothing alone, as in ^(get|put|set)$. */
function plainNames(text: string): string[] {
  // PHP source writes \App\Cart::total(), and its name is App\Cart::total.
  const names = text
    .replace(/\|$/, "")
    .split("|")
    .map((part) => part.replace(/^\\(?=.+\\)/, "").replace(/\(\)$/, ""));
  return names.every((name) => markers.has(name) || /^[^()[\]*+?^$]+$/.test(name)) ? names : [];
}

function namesMarker(text: string): boolean {
  return plainNames(text).some((name) => markers.has(name));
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

function mark(functions: FunctionInfo[], text: string, ignoreCase: boolean): Uint8Array {
  const fold = (subject: string): string => (ignoreCase ? subject.toLowerCase() : subject);
  const plain = [text, ...plainNames(text)].map(fold);
  const pattern = namesMarker(text) ? undefined : compile(text, ignoreCase);
  const matches = (subject: string): boolean =>
    plain.some((part) => fold(subject).includes(part)) || pattern?.test(subject) === true;
  const triesFile = text.includes("/");
  return Uint8Array.from(functions, ({ name, file }, fn) =>
    Number(fn !== 0 && (matches(name) || (triesFile && file !== "" && matches(file)))),
  );
}

export interface Matches {
  /** 1 for each function that matches. */
  marked: Uint8Array;
  /** Nothing matched as it was typed, so case was ignored, which --focus does not do. */
  anyCase: boolean;
}

export function search(functions: FunctionInfo[], text: string): Matches | undefined {
  if (text === "") {
    return undefined;
  }
  const marked = mark(functions, text, false);
  return marked.includes(1) || namesMarker(text)
    ? { marked, anyCase: false }
    : { marked: mark(functions, text, true), anyCase: true };
}
