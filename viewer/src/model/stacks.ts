import type { Columns } from "./payload";

/** The tree of stacks, with lines. Stack 0 is the root, and a parent comes before its children. */
export class Stacks {
  readonly parent: Int32Array;
  readonly fn: Int32Array;
  readonly line: Int32Array;

  constructor(columns: Columns) {
    this.parent = columns.ids("stack.up").map((up, stack) => stack - up);
    this.fn = columns.ids("stack.function");
    this.line = columns.ids("stack.line");
  }

  get count(): number {
    return this.parent.length;
  }

  /** The stacks from the outermost frame to this one. */
  path(stack: number): number[] {
    const path = [];
    for (let at = stack; at !== 0; at = this.parent[at]) {
      path.push(at);
    }
    return path.reverse();
  }
}

/** Adds each node's value to all its ancestors. */
export function inclusive(parent: Int32Array, self: Float64Array): Float64Array {
  const total = self.slice();
  for (let node = parent.length - 1; node > 0; node--) {
    total[parent[node]] += total[node];
  }
  return total;
}

export interface LineCost {
  self: number;
  total: number;
}

/** The cost of each line of one function. Recursion through a line counts once. */
export function lineCosts(stacks: Stacks, self: Float64Array, fn: number): Map<number, LineCost> {
  const total = inclusive(stacks.parent, self);
  const costs = new Map<number, LineCost>();
  // The nearest proper ancestor in the same function, which makes the search for a repeated line short.
  const outer = new Int32Array(stacks.count);
  for (let stack = 1; stack < stacks.count; stack++) {
    const parent = stacks.parent[stack];
    outer[stack] = stacks.fn[parent] === fn ? parent : outer[parent];
    if (stacks.fn[stack] !== fn || total[stack] === 0) {
      continue;
    }
    const line = stacks.line[stack];
    let repeated = outer[stack];
    while (repeated !== 0 && stacks.line[repeated] !== line) {
      repeated = outer[repeated];
    }
    const cost = costs.get(line) ?? { self: 0, total: 0 };
    cost.self += self[stack];
    cost.total += repeated === 0 ? total[stack] : 0;
    costs.set(line, cost);
  }
  return costs;
}
