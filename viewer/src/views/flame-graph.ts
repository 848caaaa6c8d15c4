import type { Weights } from "../model/calls";
import { type FlameNode, inverted, neighbours, topDown } from "../model/flame";
import type { FunctionInfo } from "../model/payload";
import type { Store } from "../state";
import { type Box, BoxCanvas, narrowestBox } from "../ui/boxes";
import { button, el, refill } from "../ui/dom";
import { choices, emptyState, legend } from "../ui/widgets";

/** What a flame graph's widths and colours stand for. */
export interface Lens {
  weights: Weights;
  matches?: Uint8Array;
  legend: [colour: string, label: string][];
  colour: (node: FlameNode) => string;
  describe: (node: FlameNode) => string[];
}

const graphs = [
  { id: "down", label: "Top down", hint: "From entry points to what they call" },
  { id: "up", label: "Inverted", hint: "From the functions that do the work to their callers (i)" },
  { id: "around", label: "Callers and callees", hint: "Of the selected function (c)" },
];

export class FlameGraph {
  private readonly controls = el("div", "controls");
  private readonly stage = el("div", "stage");
  readonly element = el("div", "pane", this.controls, this.stage);
  private readonly main = new BoxCanvas("Flame graph");
  private readonly callers = new BoxCanvas("Callers", true);
  private readonly captions = [el("h3", {}, "Callers"), el("h3", {}, "Callees")];
  /** Kept while only the zoom, search or theme changes, which also keeps the keyboard's place. */
  private trees?: { weights: Weights; key: string; main: FlameNode; callers?: FlameNode };

  constructor(
    private readonly store: Store,
    private readonly functions: FunctionInfo[],
  ) {}

  nextMatch(step: 1 | -1): void {
    this.main.nextMatch(step);
  }

  update(lens: Lens): void {
    const { graph, fn, zoom } = this.store.state;
    const shown = graphs.find(({ id }) => id === graph)?.id ?? "down";
    const unzoom = (): void => this.store.go({ zoom: [] });
    refill(
      this.controls,
      choices("segments", "Graph", graphs, shown, (id) => this.store.go({ graph: id, zoom: [] })),
      zoom.length > 0 && button({ class: "plain", title: "Esc" }, unzoom, "Reset zoom"),
      legend(lens.matches ? [...lens.legend, ["match", "Match"]] : lens.legend),
    );
    if (shown === "around" && !(lens.weights.functionTotal[fn] > 0)) {
      this.setStage(
        emptyState(
          "Pick a function",
          "Choose one from the list at the side, the table or the flame graph to see what calls it and what it calls.",
        ),
      );
      return;
    }
    const { main, callers } = this.treesFor(lens.weights, shown, fn);
    if (callers) {
      this.setStage(this.captions[0], this.callers.element, this.captions[1], this.main.element);
      this.callers.show((width) => this.layout(lens, callers, width, true));
    } else {
      this.setStage(this.main.element);
    }
    const focus = main.follow(zoom);
    this.main.show((width) => this.layout(lens, focus, width, callers !== undefined), focus.path.length);
  }

  /** Putting an element back would reset its scrolling and focus. */
  private setStage(...children: HTMLElement[]): void {
    if (this.stage.firstChild !== children[0]) {
      this.stage.replaceChildren(...children);
    }
  }

  private treesFor(weights: Weights, graph: string, fn: number): { main: FlameNode; callers?: FlameNode } {
    const key = graph === "around" ? String(fn) : graph;
    if (this.trees?.weights !== weights || this.trees.key !== key) {
      this.trees =
        graph === "around"
          ? { weights, key, main: neighbours(weights, fn, "callees"), callers: neighbours(weights, fn, "callers") }
          : { weights, key, main: graph === "up" ? inverted(weights) : topDown(weights) };
    }
    return this.trees;
  }

  /** A click zooms to a frame or, among callers and callees, moves on to its function. */
  private layout(lens: Lens, focus: FlameNode, pixels: number, around: boolean): Box[] {
    const boxes: Box[] = [];
    const add = (node: FlameNode, row: number, left: number, width: number, faded = false): void => {
      boxes.push({
        identity: node,
        row,
        left,
        width,
        faded,
        label: this.functions[node.fn].name,
        colour: lens.colour(node),
        matched: lens.matches?.[node.fn] === 1,
        describe: () => lens.describe(node),
        activate: () => this.store.go({ fn: node.fn, zoom: around ? [] : node.path }),
      });
    };
    const depth = focus.path.length;
    const pending = [{ node: focus, row: depth, left: 0 }];
    for (const { node, row, left } of pending) {
      add(node, row, left, node.value / focus.value);
      let childLeft = left;
      for (const child of node.children) {
        if ((child.value / focus.value) * pixels < narrowestBox) {
          break;
        }
        pending.push({ node: child, row: row + 1, left: childLeft });
        childLeft += child.value / focus.value;
      }
    }
    for (let node = focus.parent, row = depth - 1; node; node = node.parent, row--) {
      add(node, row, 0, 1, true);
    }
    return boxes;
  }
}
