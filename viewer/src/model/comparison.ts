import type { DiffOverview, Sides } from "../data/source";
import { CallTree, Weights } from "./calls";

export interface Change {
  before: number;
  after: number;
  /** More than chance could explain. */
  real: boolean;
}

/** Two profiles over one call tree. */
export class Comparison {
  readonly before: Weights;
  readonly after: Weights;
  /** The mean of the sides, in which both new and vanished code has a width. */
  readonly both: Weights;
  private readonly variance: Weights;
  readonly data: DiffOverview;

  constructor({ overview, stacks, before, after, deviation }: Sides) {
    const tree = new CallTree(stacks);
    this.data = overview;
    this.before = new Weights(tree, before);
    this.after = new Weights(tree, after);
    this.both = new Weights(
      tree,
      before.map((value, stack) => (value + after[stack]) / 2),
    );
    this.variance = new Weights(
      tree,
      deviation.map((value) => value * value),
    );
  }

  /** The change of whatever `measure` picks from a side. */
  change(measure: (weights: Weights) => number): Change {
    const before = measure(this.before);
    const after = measure(this.after);
    const { threshold, leastShare } = this.data;
    const noise = Math.max(threshold * Math.sqrt(measure(this.variance)), leastShare * Math.max(before, after));
    return { before, after, real: Math.abs(after - before) > noise };
  }
}
