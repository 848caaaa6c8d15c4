import type { Profile, Stacks } from "../data/source";
import { type NamedFunction, withShortNames } from "./names";
import { inclusive } from "./stacks";

/**
 * The tree of stacks without lines: one node for each path of functions. Node 0 is the root.
 * A function that calls itself is one frame, but a step that repeats, as in $map[][], is not.
 */
export class CallTree {
  readonly functions: NamedFunction[];
  readonly parent: Int32Array;
  readonly fn: Int32Array;
  /** Children are linked lists that end in 0. */
  readonly firstChild: Int32Array;
  readonly nextSibling: Int32Array;
  /** 1 where no ancestor is the same function. Totals add up only these, so that recursion counts once. */
  readonly outermost: Uint8Array;
  readonly nodeOfStack: Int32Array;
  /** By node. */
  readonly owner: Int32Array;

  constructor(readonly stacks: Stacks) {
    this.functions = withShortNames(stacks.functions);
    const parent = [0];
    const fn = [0];
    const known = new Map<number, number>();
    this.nodeOfStack = new Int32Array(stacks.parent.length);
    for (let stack = 1; stack < stacks.parent.length; stack++) {
      const above = this.nodeOfStack[stacks.parent[stack]];
      const key = above * stacks.functions.length + stacks.fn[stack];
      const recurs = above !== 0 && fn[above] === stacks.fn[stack] && stacks.functions[fn[above]].origin !== "step";
      let node = recurs ? above : known.get(key);
      if (node === undefined) {
        node = parent.push(above) - 1;
        fn.push(stacks.fn[stack]);
        known.set(key, node);
      }
      this.nodeOfStack[stack] = node;
    }
    this.parent = new Int32Array(parent);
    this.fn = new Int32Array(fn);
    this.owner = new Int32Array(parent.length);
    stacks.owner.forEach((owner, stack) => (this.owner[this.nodeOfStack[stack]] = owner));
    this.firstChild = new Int32Array(parent.length);
    this.nextSibling = new Int32Array(parent.length);
    for (let node = parent.length - 1; node > 0; node--) {
      this.nextSibling[node] = this.firstChild[parent[node]];
      this.firstChild[parent[node]] = node;
    }
    this.outermost = this.findOutermost();
  }

  get count(): number {
    return this.parent.length;
  }

  /** The function of that name, or 0. */
  find(name: string): number {
    return Math.max(
      0,
      this.functions.findIndex((info, fn) => fn > 0 && info.name === name),
    );
  }

  isOperation(fn: number): boolean {
    return this.functions[fn].origin === "operation";
  }

  /** The nodes from the outermost frame to this one. */
  path(node: number): number[] {
    const path = [];
    for (let at = node; at !== 0; at = this.parent[at]) {
      path.push(at);
    }
    return path.reverse();
  }

  /** A node and all that are under it. */
  subtree(top: number): number[] {
    const nodes = [top];
    for (const node of nodes) {
      for (let child = this.firstChild[node]; child !== 0; child = this.nextSibling[child]) {
        nodes.push(child);
      }
    }
    return nodes;
  }

  private findOutermost(): Uint8Array {
    const outermost = new Uint8Array(this.count);
    const open = new Int32Array(this.functions.length);
    let node = this.firstChild[0];
    while (node !== 0) {
      outermost[node] = open[this.fn[node]]++ === 0 ? 1 : 0;
      let next = this.firstChild[node];
      while (next === 0 && node !== 0) {
        open[this.fn[node]]--;
        next = this.nextSibling[node];
        node = this.parent[node];
      }
      node = next;
    }
    return outermost;
  }
}

/** One quantity, spread over a call tree. */
export class Weights {
  readonly self: Float64Array;
  readonly total: Float64Array;
  /** With the operations right under it, which are details of its own cost. */
  readonly functionSelf: Float64Array;
  readonly functionTotal: Float64Array;

  constructor(
    readonly tree: CallTree,
    readonly byStack: Float64Array,
  ) {
    this.self = new Float64Array(tree.count);
    for (let stack = 0; stack < byStack.length; stack++) {
      this.self[tree.nodeOfStack[stack]] += byStack[stack];
    }
    this.total = inclusive(tree.parent, this.self);
    this.functionSelf = new Float64Array(tree.functions.length);
    this.functionTotal = new Float64Array(tree.functions.length);
    for (let node = 1; node < tree.count; node++) {
      this.functionSelf[tree.fn[node]] += this.self[node];
      if (this.self[node] > 0 && tree.isOperation(tree.fn[node])) {
        this.functionSelf[tree.fn[tree.parent[node]]] += this.self[node];
      }
      this.functionTotal[tree.fn[node]] += tree.outermost[node] * this.total[node];
    }
  }

  get sum(): number {
    return this.total[0];
  }

  /** The weight of the stacks that hold at least one of the marked functions. */
  matched(marked: Uint8Array): number {
    const { parent, fn, count } = this.tree;
    const inside = new Uint8Array(count);
    let sum = 0;
    for (let node = 1; node < count; node++) {
      inside[node] = inside[parent[node]] | marked[fn[node]];
      sum += inside[node] * this.self[node];
    }
    return sum;
  }

  /** The functions that have any weight, or the marked ones among them. */
  functions(marked?: Uint8Array): number[] {
    return this.present(marked).filter((fn) => !this.tree.isOperation(fn));
  }

  /** The same, with operations. */
  present(marked?: Uint8Array): number[] {
    const present: number[] = [];
    this.functionTotal.forEach((total, fn) => {
      if (total > 0 && (!marked || marked[fn] === 1)) {
        present.push(fn);
      }
    });
    return present;
  }

  /** The same, the heaviest first. */
  ranked(marked?: Uint8Array): number[] {
    return this.present(marked).sort((a, b) => this.functionTotal[b] - this.functionTotal[a]);
  }

  /** The function's nodes that have any weight, the heaviest first. */
  framesOf(fn: number): number[] {
    const nodes = [];
    for (let node = 1; node < this.tree.count; node++) {
      if (this.tree.fn[node] === fn && this.total[node] > 0) {
        nodes.push(node);
      }
    }
    return nodes.sort((a, b) => this.total[b] - this.total[a]);
  }
}

const trees = new WeakMap<Stacks, CallTree>();
const weighed = new WeakMap<Profile, Weights>();

/** The same answer gives the same object, which is how all that was worked out for it is reused. */
export function weigh(profile: Profile): Weights {
  const tree = trees.get(profile.stacks) ?? new CallTree(profile.stacks);
  const weights = weighed.get(profile) ?? new Weights(tree, profile.values);
  trees.set(profile.stacks, tree);
  weighed.set(profile, weights);
  return weights;
}
