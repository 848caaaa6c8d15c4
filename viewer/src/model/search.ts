import type { FunctionInfo } from "./payload";

function compile(query: string): RegExp | undefined {
  try {
    return new RegExp(query, "i");
  } catch {
    return undefined;
  }
}

/**
 * Marks the functions whose name matches. PHP's names are full of backslashes and brackets, so a query
 * is plain text where that finds anything, and a regular expression otherwise.
 */
export function search(functions: FunctionInfo[], query: string): Uint8Array | undefined {
  const text = query.trim();
  if (text === "") {
    return undefined;
  }
  const mark = (test: (name: string) => boolean): Uint8Array =>
    Uint8Array.from(functions, ({ name }, fn) => Number(fn !== 0 && test(name)));
  const lower = text.toLowerCase();
  const literal = mark((name) => name.toLowerCase().includes(lower));
  const pattern = compile(text);
  return literal.includes(1) || !pattern ? literal : mark((name) => pattern.test(name));
}
