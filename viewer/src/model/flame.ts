// The four trees that flame graphs show. They are built lazily, because the inverted tree of a large
// profile has many times the nodes of the call tree, and only a few thousand of them fit on a screen.
import type { Weights } from "./calls";

type Direction = "callees" | "callers";

export class FlameNode {
  readonly value: number;
  private expanded?: FlameNode[];

  /**
   * The node merges the call tree's nodes `cursors`, and is as wide as the nodes `sources` weigh in `part`.
   * Towards callees the two are the same; towards callers the sources stay while the cursors climb.
   */
  constructor(
    private readonly weights: Weights,
    private readonly direction: Direction,
    private readonly part: "self" | "total",
    readonly fn: number,
    private readonly cursors: number[],
    private readonly sources: number[],
    readonly parent?: FlameNode,
  ) {
    this.value = this.measure(weights);
  }

  /** The node's weight in another quantity over the same call tree. */
  measure(weights: Weights): number {
    const values = weights[this.part];
    return this.sources.reduce((sum, source) => sum + values[source], 0);
  }

  /** Heaviest first. */
  get children(): FlameNode[] {
    return (this.expanded ??= this.expand());
  }

  /** The functions that lead from the root to this node. */
  get path(): number[] {
    const path = [this.fn];
    for (let node = this.parent; node; node = node.parent) {
      path.push(node.fn);
    }
    return path.reverse().slice(1);
  }

  /** Follows a path as far as it exists. */
  follow(path: number[]): FlameNode {
    return path.reduce<FlameNode>((node, fn) => node.children.find((child) => child.fn === fn) ?? node, this);
  }

  private expand(): FlameNode[] {
    const { tree, total } = this.weights;
    const groups = new Map<number, { cursors: number[]; sources: number[] }>();
    const add = (cursor: number, source: number): void => {
      let group = groups.get(tree.fn[cursor]);
      if (!group) {
        groups.set(tree.fn[cursor], (group = { cursors: [], sources: [] }));
      }
      group.cursors.push(cursor);
      group.sources.push(source);
    };
    this.cursors.forEach((cursor, i) => {
      if (this.direction === "callees") {
        for (let child = tree.firstChild[cursor]; child !== 0; child = tree.nextSibling[child]) {
          if (total[child] > 0) {
            add(child, child);
          }
        }
      } else {
        // The inverted tree's root stands below every leaf.
        const next = this.fn === 0 ? cursor : tree.parent[cursor];
        if (next !== 0) {
          add(next, this.sources[i]);
        }
      }
    });
    return [...groups]
      .map(
        ([fn, { cursors, sources }]) =>
          new FlameNode(this.weights, this.direction, this.part, fn, cursors, sources, this),
      )
      .sort((a, b) => b.value - a.value || a.fn - b.fn);
  }
}

function nodesWhere(weights: Weights, wanted: (node: number) => boolean): number[] {
  const nodes = [];
  for (let node = 0; node < weights.tree.count; node++) {
    if (wanted(node)) {
      nodes.push(node);
    }
  }
  return nodes;
}

export function topDown(weights: Weights): FlameNode {
  return new FlameNode(weights, "callees", "total", 0, [0], [0]);
}

export function inverted(weights: Weights): FlameNode {
  const leaves = nodesWhere(weights, (node) => weights.self[node] > 0);
  return new FlameNode(weights, "callers", "self", 0, leaves, leaves);
}

export function neighbours(weights: Weights, fn: number, direction: Direction): FlameNode {
  const { tree, total } = weights;
  const calls = nodesWhere(weights, (node) => tree.fn[node] === fn && tree.outermost[node] === 1 && total[node] > 0);
  return new FlameNode(weights, direction, "total", fn, calls, calls);
}
