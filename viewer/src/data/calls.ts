import type { Calls } from "./source";

export function addCalls(to: Calls, { count, time, errors }: Calls): Calls {
  to.count += count;
  to.time += time;
  to.errors += errors;
  return to;
}

export function sumOfCalls(parts: Calls[]): Calls {
  return parts.reduce(addCalls, { count: 0, time: 0, errors: 0 });
}

export function dearestFirst(a: Calls, b: Calls): number {
  return b.time - a.time || b.count - a.count;
}

/** The sum of the parts that share a key, each with the other members of its first part. The dearest come first. */
export function callsBy<Part extends Calls>(parts: Part[], keyOf: (part: Part) => string): Part[] {
  const sums = new Map<string, Part>();
  for (const part of parts) {
    const sum = sums.get(keyOf(part));
    if (sum) {
      addCalls(sum, part);
    } else {
      sums.set(keyOf(part), { ...part });
    }
  }
  return [...sums.values()].sort(dearestFirst);
}
