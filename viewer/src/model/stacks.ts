// Sums that need the lines, which the call tree has merged.
import type { Stacks } from "../data/source";

/** Adds each node's value to all its ancestors. */
export function inclusive(parent: Int32Array, self: Float64Array): Float64Array {
  const total = self.slice();
  for (let node = parent.length - 1; node > 0; node--) {
    total[parent[node]] += total[node];
  }
  return total;
}

export interface LineCost {
  fn: number;
  line: number;
  self: number;
  total: number;
}

/** Sums the frames of one function by the line of the stack that `siteOf` picks. Recursion through it counts once. */
function sumBySite(stacks: Stacks, self: Float64Array, fn: number, siteOf: (stack: number) => number): LineCost[] {
  const total = inclusive(stacks.parent, self);
  const own = self.slice();
  self.forEach((value, stack) => {
    own[stacks.parent[stack]] += value > 0 && stacks.functions[stacks.fn[stack]].origin === "operation" ? value : 0;
  });
  const costs = new Map<number, LineCost>();
  const keyOf = (stack: number): number =>
    stacks.line[siteOf(stack)] * stacks.functions.length + stacks.fn[siteOf(stack)];
  // The nearest proper ancestor in the same function, which makes the search for a repeated line short.
  const outer = new Int32Array(total.length);
  for (let stack = 1; stack < total.length; stack++) {
    const parent = stacks.parent[stack];
    outer[stack] = stacks.fn[parent] === fn ? parent : outer[parent];
    const site = siteOf(stack);
    if (stacks.fn[stack] !== fn || total[stack] === 0 || site === 0) {
      continue;
    }
    const key = keyOf(stack);
    let repeated = outer[stack];
    while (repeated !== 0 && keyOf(repeated) !== key) {
      repeated = outer[repeated];
    }
    const cost = costs.get(key) ?? { fn: stacks.fn[site], line: stacks.line[site], self: 0, total: 0 };
    cost.self += own[stack];
    cost.total += repeated === 0 ? total[stack] : 0;
    costs.set(key, cost);
  }
  return [...costs.values()].sort((a, b) => b.total - a.total);
}

/** The cost of each line of one function, the heaviest first. */
export function lineCosts(stacks: Stacks, self: Float64Array, fn: number): LineCost[] {
  return sumBySite(stacks, self, fn, (stack) => stack);
}

/** The function's cost by the line that called it, the heaviest first. In a recursion, these overlap. */
export function callerCosts(stacks: Stacks, self: Float64Array, fn: number): LineCost[] {
  return sumBySite(stacks, self, fn, (stack) => stacks.parent[stack]);
}
