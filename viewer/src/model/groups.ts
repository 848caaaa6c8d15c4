// Sums by the owners and categories that the command has given to functions and stacks.
import type { Weights } from "./calls";

export interface Part {
  fn: number;
  line: number;
  value: number;
}

export interface Group {
  name: string;
  value: number;
  /** The code that it is charged to, the heaviest first. */
  parts: Part[];
}

/** Sums each stack's value under the name of the stack that `chargeTo` gives, if it gives one. */
function group(
  { tree, byStack }: Weights,
  chargeTo: (stack: number) => [name: string, stack: number] | undefined,
): Group[] {
  const { fn, line, functions } = tree.stacks;
  const groups = new Map<string, Map<number, Part>>();
  byStack.forEach((value, stack) => {
    const charged = value > 0 ? chargeTo(stack) : undefined;
    if (charged) {
      const [name, at] = charged;
      const parts = groups.get(name) ?? new Map<number, Part>();
      const key = line[at] * functions.length + fn[at];
      const part = parts.get(key) ?? { fn: fn[at], line: line[at], value: 0 };
      part.value += value;
      groups.set(name, parts.set(key, part));
    }
  });
  const heaviestFirst = (a: { value: number }, b: { value: number }): number => b.value - a.value;
  return [...groups]
    .map(([name, byKey]) => {
      const parts = [...byKey.values()].sort(heaviestFirst);
      return { name, parts, value: parts.reduce((sum, { value }) => sum + value, 0) };
    })
    .sort(heaviestFirst);
}

/** The innermost frame that has an owner, or else the outermost. */
function siteOf({ tree: { stacks } }: Weights, leaf: number): number {
  let stack = leaf;
  while (stacks.functions[stacks.fn[stack]].owner === undefined && stacks.parent[stack] !== 0) {
    stack = stacks.parent[stack];
  }
  return stack;
}

export function byCategory(weights: Weights): Group[] {
  const { categories, category, asker } = weights.tree.stacks;
  return group(weights, (stack) => (category[stack] > 0 ? [categories[category[stack]], asker[stack]] : undefined));
}

export function byOwner(weights: Weights): Group[] {
  const { functions, fn } = weights.tree.stacks;
  return group(weights, (stack) => {
    const site = siteOf(weights, stack);
    const { owner, name } = functions[fn[site]];
    return site > 0 ? [owner ?? name, site] : undefined;
  });
}

/** Built-in functions and markers are charged to the line that called them. */
export function byLine(weights: Weights): Part[] {
  return group(weights, (stack) => ["", siteOf(weights, stack)]).flatMap(({ parts }) => parts);
}
