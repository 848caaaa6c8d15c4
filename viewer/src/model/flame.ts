// The four trees that flame graphs show. They are built lazily, because the inverted tree of a large
// profile has many times the nodes of the call tree, and only a few thousand of them fit on a screen.
import type { Weights } from "./calls";

/** Which way a tree grows through the call tree. Towards callers, it ends at the node `top`. */
interface Growth {
  weights: Weights;
  towards: "callees" | "callers";
  top: number;
  /** The root stands below every leaf, and is no frame of theirs. */
  inverted?: boolean;
}

export class FlameNode {
  readonly value: number;
  private expanded?: FlameNode[];
  private lines?: number[];

  /**
   * The node merges the call tree's nodes `cursors`. Towards callees it is as wide as their totals. Towards callers
   * it is as wide as the own weight of the nodes `sources`, which stay while the cursors climb.
   */
  constructor(
    private readonly growth: Growth,
    readonly fn: number,
    private readonly cursors: number[],
    private readonly sources: number[],
    readonly parent?: FlameNode,
  ) {
    this.value = this.measure(growth.weights);
  }

  /** The node's weight in another quantity over the same call tree. */
  measure(weights: Weights): number {
    const values = this.growth.towards === "callees" ? weights.total : weights.self;
    return this.sources.reduce((sum, source) => sum + values[source], 0);
  }

  /** In the top-down tree, the call tree's node that it stands for. */
  get frame(): number {
    return this.cursors[0];
  }

  get name(): string {
    return this.growth.weights.tree.functions[this.fn].name;
  }

  /** The owner that the most of it is charged to. Only merged nodes can have several. */
  get owner(): number {
    const { weights, towards } = this.growth;
    const values = towards === "callees" ? weights.total : weights.self;
    const sums = new Map<number, number>();
    this.cursors.forEach((cursor, i) => {
      const owner = weights.tree.owner[cursor];
      sums.set(owner, (sums.get(owner) ?? 0) + values[this.sources[i]]);
    });
    return [...sums].reduce((most, next) => (next[1] > most[1] ? next : most), [0, -1])[0];
  }

  /** Heaviest first. */
  get children(): FlameNode[] {
    return (this.expanded ??= this.expand());
  }

  /** The nodes that lead from below the root to this one. */
  get trail(): FlameNode[] {
    const trail: FlameNode[] = [this];
    for (let node = this.parent; node; node = node.parent) {
      trail.push(node);
    }
    return trail.reverse().slice(1);
  }

  get path(): string[] {
    return this.trail.map(({ name }) => name);
  }

  /** For a caller, the lines at which it makes the call, the heaviest first. */
  get callLines(): number[] {
    const { towards, inverted } = this.growth;
    const isCaller = towards === "callers" && (inverted ? this.parent?.parent : this.parent) !== undefined;
    return (this.lines ??= isCaller ? this.findCallLines() : []);
  }

  /** Follows a path of names as far as it exists. */
  follow(path: string[]): FlameNode {
    let reached: FlameNode | undefined;
    for (const name of path) {
      const next = (reached ?? this).children.find((child) => child.name === name);
      if (!next) {
        break;
      }
      reached = next;
    }
    return reached ?? this;
  }

  /** The inverted tree of what is under a frame of the top-down tree. */
  invert(): FlameNode {
    const { weights } = this.growth;
    const [top] = this.cursors;
    const leaves = weights.tree.subtree(top).filter((node) => weights.self[node] > 0);
    return new FlameNode({ weights, towards: "callers", top, inverted: true }, this.fn, leaves, leaves);
  }

  private findCallLines(): number[] {
    const { tree, byStack } = this.growth.weights;
    const cursorOf = new Map(this.sources.map((source, i) => [source, this.cursors[i]]));
    const lines = new Map<number, number>();
    byStack.forEach((value, leaf) => {
      const cursor = value > 0 ? cursorOf.get(tree.nodeOfStack[leaf]) : undefined;
      if (cursor !== undefined) {
        let stack = leaf;
        while (tree.nodeOfStack[stack] !== cursor) {
          stack = tree.stacks.parent[stack];
        }
        const line = tree.stacks.line[stack];
        lines.set(line, (lines.get(line) ?? 0) + value);
      }
    });
    lines.delete(0);
    return [...lines].sort((a, b) => b[1] - a[1]).map(([line]) => line);
  }

  private expand(): FlameNode[] {
    const { weights, towards, top, inverted } = this.growth;
    const { tree, total } = weights;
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
      if (towards === "callees") {
        for (let child = tree.firstChild[cursor]; child !== 0; child = tree.nextSibling[child]) {
          if (total[child] > 0) {
            add(child, child);
          }
        }
      } else {
        const next = inverted && !this.parent ? cursor : cursor === top ? 0 : tree.parent[cursor];
        if (next !== 0) {
          add(next, this.sources[i]);
        }
      }
    });
    return [...groups]
      .map(([fn, { cursors, sources }]) => new FlameNode(this.growth, fn, cursors, sources, this))
      .sort((a, b) => b.value - a.value || a.fn - b.fn);
  }
}

export function topDown(weights: Weights): FlameNode {
  return new FlameNode({ weights, towards: "callees", top: 0 }, 0, [0], [0]);
}

/** Starts at the function's outermost calls, so that a recursion shows all that it calls. */
export function callees(weights: Weights, fn: number): FlameNode {
  const calls = weights.framesOf(fn).filter((node) => weights.tree.outermost[node] === 1);
  return new FlameNode({ weights, towards: "callees", top: 0 }, fn, calls, calls);
}

/** Starts at each sample's innermost call of the function, so that a recursion shows all that calls it. */
export function callers(weights: Weights, fn: number): FlameNode {
  const { tree, self } = weights;
  const innermost = new Int32Array(tree.count);
  const sources = [];
  for (let node = 1; node < tree.count; node++) {
    innermost[node] = tree.fn[node] === fn ? node : innermost[tree.parent[node]];
    if (innermost[node] !== 0 && self[node] > 0) {
      sources.push(node);
    }
  }
  const cursors = sources.map((node) => innermost[node]);
  return new FlameNode({ weights, towards: "callers", top: 0 }, fn, cursors, sources);
}

/** The path to a frame of the call tree in the top-down graph. */
export function pathDown({ tree }: Weights, frame: number): string[] {
  return tree.path(frame).map((node) => tree.functions[tree.fn[node]].name);
}

/** The path to a function in the inverted graph: at once if it has a cost of its own, else from its heaviest leaf. */
export function pathUp(weights: Weights, fn: number): string[] {
  const { tree, self } = weights;
  const frames = weights.framesOf(fn);
  if (frames.some((node) => self[node] > 0)) {
    return [tree.functions[fn].name];
  }
  const [frame] = frames;
  const leaf = tree.subtree(frame).reduce((best, node) => (self[node] > self[best] ? node : best));
  return pathDown(weights, leaf)
    .slice(tree.path(frame).length - 1)
    .reverse();
}
