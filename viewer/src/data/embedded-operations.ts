import { addCalls, dearestFirst } from "./calls";
import type { Columns, ListedRequest, ReportPayload } from "./payload";
import type { Mask } from "./series";
import type { Calls, Operation, OperationCost, Run, Site, Stacks } from "./source";

/** The calls of one operation, by its place in the payload, from the line that a stack ends at. */
interface Asked extends Calls {
  operation: number;
  stack: number;
}

const numbersPerRun = 7;

/** Adds up the payload's calls of operations. */
export class EmbeddedOperations {
  private readonly operations: Operation[];
  /** The distinct pairs of an operation and a line, and the pair of each row of the table `calls`. */
  private readonly pairs: Pick<Asked, "operation" | "stack">[] = [];
  private readonly pairOfRow: Int32Array;

  constructor(
    private readonly data: ReportPayload,
    private readonly columns: Columns,
    private readonly stacks: Stacks,
  ) {
    this.operations = data.operations.map(({ kind, target, name, most, leaf: fn }) => {
      const prefix = `[${kind}] `;
      const leaf = fn > 0 ? data.functions[fn].name : `${prefix}[other]`;
      const text = leaf.slice(prefix.length);
      return { kind, text, target, most, leaf, name: name ?? (fn > 0 ? text : `${text} (${kind})`) };
    });
    const sites = columns.ids("calls.site");
    const known = new Map<number, number>();
    this.pairOfRow = columns.ids("calls.operation").map((operation, row) => {
      const key = sites[row] * this.operations.length + operation;
      const pair = known.get(key) ?? this.pairs.push({ operation, stack: sites[row] }) - 1;
      known.set(key, pair);
      return pair;
    });
  }

  /** `queries` has the SQL calls of each context. A period that the selection cuts counts by its share. */
  select({ from, to, contexts }: Mask): { costs: OperationCost[]; queries: Float64Array; estimated: boolean } {
    const { bucketCount, operationPeriod: length } = this.data;
    const shares = Float64Array.from({ length: Math.ceil(bucketCount / length) }, (_, period) => {
      const [start, end] = [period * length, Math.min((period + 1) * length, bucketCount)];
      return Math.max(0, Math.min(end, to) - Math.max(start, from)) / (end - start);
    });
    const [context, period, count, microseconds, errors] = ["context", "period", "count", "microseconds", "errors"].map(
      (field) => this.columns.get(`calls.${field}`),
    );
    const sums = this.pairs.map(({ operation, stack }) => ({ operation, stack, count: 0, time: 0, errors: 0 }));
    const queries = new Float64Array(contexts.length);
    this.pairOfRow.forEach((pair, row) => {
      const share = shares[period[row]] * contexts[context[row]];
      const sum = sums[pair];
      sum.count += share * count[row];
      sum.time += share * microseconds[row] * 1000;
      sum.errors += share * errors[row];
      queries[context[row]] += this.operations[sum.operation].kind === "sql" ? share * count[row] : 0;
    });
    return { costs: this.costs(sums), queries, estimated: shares.some((share) => share > 0 && share < 1) };
  }

  of({ firstRun, runCount }: ListedRequest): { runs: Run[]; costs: OperationCost[] } {
    const numbers = this.columns.get("request.runs");
    const asked: Asked[] = [];
    let start = 0;
    const runs = Array.from({ length: runCount }, (_, i): Run => {
      const [later, length, operation, stack, count, time, errors] = numbers.subarray(numbersPerRun * (firstRun + i));
      const calls = { count, time: time * 1000, errors };
      asked.push({ ...calls, operation, stack });
      start += later * 1000;
      const end = start + length * 1000;
      return { ...calls, start, end, operation: this.operations[operation], site: this.site(stack) };
    });
    return { runs, costs: this.costs(asked) };
  }

  private site(stack: number): Site {
    const { name, file } = this.stacks.functions[this.stacks.fn[stack]];
    return { function: stack > 0 ? name : null, file: file || null, line: this.stacks.line[stack] };
  }

  private costs(parts: Asked[]): OperationCost[] {
    const byOperation = new Map<number, Map<number, Calls>>();
    for (const part of parts.filter(({ count, time }) => count > 0 || time > 0)) {
      const sites = byOperation.get(part.operation) ?? new Map<number, Calls>();
      const calls = sites.get(part.stack) ?? { count: 0, time: 0, errors: 0 };
      addCalls(calls, part);
      byOperation.set(part.operation, sites.set(part.stack, calls));
    }
    return Array.from(byOperation, ([operation, byStack]) => {
      const { kind, text, target, name, leaf, most } = this.operations[operation];
      const sites = Array.from(byStack, ([stack, calls]) => Object.assign(calls, this.site(stack))).sort(dearestFirst);
      const cost = { kind, text, target, name, leaf, most, sites, count: 0, time: 0, errors: 0 };
      sites.forEach((site) => addCalls(cost, site));
      return cost;
    }).sort(dearestFirst);
  }
}
