import type { Change, Sides, Verdict } from "../data/source";
import { CallTree, Weights } from "./calls";
import type { FlameNode } from "./flame";

/** Two profiles over one call tree. Every verdict is the command's. */
export class Comparison {
  readonly before: Weights;
  readonly after: Weights;
  /** The mean of the sides, in which both new and vanished code has a width. */
  readonly both: Weights;
  private readonly verdicts: Verdict[] = [];

  constructor(readonly sides: Sides) {
    const { stacks, before, after, verdicts } = sides;
    const tree = new CallTree(stacks);
    this.before = new Weights(tree, before);
    this.after = new Weights(tree, after);
    this.both = new Weights(
      tree,
      before.map((value, stack) => (value + after[stack]) / 2),
    );
    verdicts.forEach((verdict, stack) => (this.verdicts[tree.nodeOfStack[stack]] ??= verdict));
  }

  /** Of a frame of the top-down graph. */
  changeOf(node: FlameNode): Change {
    return { before: node.measure(this.before), after: node.measure(this.after), verdict: this.verdicts[node.frame] };
  }
}
