// Sums by the owners and categories that the command has given to functions and stacks.
import type { Profile, Split } from "../data/source";
import type { Weights } from "./calls";
import { partsOfLeaf } from "./names";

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

/** The innermost frame that has a file, or else the outermost. */
function siteOf({ tree: { stacks } }: Weights, leaf: number): number {
  let stack = leaf;
  while (stacks.functions[stacks.fn[stack]].file === "" && stacks.parent[stack] !== 0) {
    stack = stacks.parent[stack];
  }
  return stack;
}

export function byCategory(weights: Weights): Group[] {
  const { categories, category, asker } = weights.tree.stacks;
  return group(weights, (stack) => (category[stack] > 0 ? [categories[category[stack]], asker[stack]] : undefined));
}

export interface Charge {
  /** Its place among the owners of the stacks. */
  id: number;
  name: string;
  value: number;
}

/** The owners that are charged with anything, the heaviest first. */
export function byOwner({ tree, byStack }: Weights): Charge[] {
  const { owners, owner } = tree.stacks;
  const charges = owners.map((name, id) => ({ id, name, value: 0 }));
  byStack.forEach((value, stack) => (charges[owner[stack]].value += value));
  return charges.filter(({ value }) => value > 0).sort((a, b) => b.value - a.value);
}

function splitOf({ stacks, values }: Profile): Map<string, Split> {
  const splits = stacks.owners.map(() => ({ cpu: 0, sql: 0, http: 0, rest: 0 }));
  const parts = stacks.functions.map(({ name, origin }) => {
    const kind = origin === "operation" ? partsOfLeaf(name)[0] : "";
    return kind === "sql" || kind === "http" ? kind : "rest";
  });
  values.forEach((value, stack) => (splits[stacks.owner[stack]][parts[stacks.fn[stack]]] += value));
  return new Map(stacks.owners.map((name, id) => [name, splits[id]]));
}

/** Each owner's wall time, by its name. CPU time inside a query or an HTTP call counts for that. */
export function splitsByOwner(wall: Profile, cpu: Profile, measured: boolean): Map<string, Split> {
  const running = splitOf(cpu);
  return new Map(
    Array.from(splitOf(wall), ([name, { sql, http, rest }]) => {
      const own = running.get(name)?.rest ?? 0;
      const others = Math.max(0, Math.round(rest - own));
      return [name, { cpu: own, sql: measured ? sql : null, http: measured ? http : null, rest: others }];
    }),
  );
}

/** Built-in functions and markers are charged to the line that called them. */
export function byLine(weights: Weights): Part[] {
  return group(weights, (stack) => ["", siteOf(weights, stack)]).flatMap(({ parts }) => parts);
}
