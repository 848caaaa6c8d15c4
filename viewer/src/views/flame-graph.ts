import type { Weights } from "../model/calls";
import { callees, callers, type FlameNode, pathDown, pathUp, topDown } from "../model/flame";
import { markers } from "../model/markers";
import type { State, Store } from "../state";
import { type Box, BoxCanvas, narrowestBox } from "../ui/boxes";
import { button, el, refill } from "../ui/dom";
import type { Stops } from "../ui/stops";
import { type Choice, choices, emptyState, legend, place } from "../ui/widgets";
import { selectionStops } from "./functions";
import type { Words } from "./words";

/** What a flame graph's widths and colours stand for. */
export interface Lens {
  weights: Weights;
  words: Words;
  matches?: Uint8Array;
  legend: [colour: string, label: string][];
  /** Chooses what the colours stand for. */
  colouring?: HTMLElement;
  colour: (node: FlameNode) => string;
  /** The lines of a tooltip between the name and the place. */
  describe: (node: FlameNode) => string[];
}

interface Trees {
  weights: Weights;
  key: string;
  main: FlameNode;
  callers?: FlameNode;
}

function graphsOf(words: Words): Choice[] {
  return [
    { id: "down", label: "Top down", hint: words.down },
    { id: "up", label: "Inverted", hint: `${words.up} (i)` },
    { id: "around", label: words.around, hint: `Of the selected ${words.one} (c)` },
  ];
}

/** Stepping to a match zooms until it has this share of the width. */
const matchShare = 0.05;

function placeOf({ tree }: Weights, { fn, callLines }: FlameNode): string {
  const info = tree.functions[fn];
  const lines = callLines.slice(0, 5).join(", ") + (callLines.length > 5 ? ", …" : "");
  return lines !== "" && info.file !== "" ? `Calls at ${info.file}:${lines}` : (markers.get(info.name) ?? place(info));
}

export class FlameGraph {
  private readonly controls = el("div", "controls");
  private readonly stage = el("div", "stage");
  readonly element = el("div", "pane", this.controls, this.stage);
  private readonly main = new BoxCanvas("Flame graph");
  private readonly callers = new BoxCanvas("Callers", true);
  private readonly captions = [el("h3"), el("h3")];
  /** Kept while only the zoom, search or theme changes, which also keeps the keyboard's place. */
  private trees?: Trees;
  /** The path of the match to point at, once the zoom that shows it is drawn. */
  private sought?: string[];

  constructor(private readonly store: Store) {}

  private get graph(): string {
    return ["up", "around"].find((id) => id === this.store.state.graph) ?? "down";
  }

  /** The heaviest frame of each matching function or, if only one matches, each of its frames. */
  stops({ weights, matches }: Lens): Stops {
    if (this.graph === "around") {
      return selectionStops(this.store, weights, matches);
    }
    const found = weights.ranked(matches);
    if (this.graph === "up") {
      return { count: found.length, visit: (i) => this.seek(weights, pathUp(weights, found[i])) };
    }
    const frames = found.length === 1 ? weights.framesOf(found[0]) : [];
    return frames.length > 1
      ? { count: frames.length, noun: "Frame", visit: (i) => this.seek(weights, pathDown(weights, frames[i])) }
      : { count: found.length, visit: (i) => this.seek(weights, pathDown(weights, weights.framesOf(found[i])[0])) };
  }

  update(lens: Lens): void {
    const { store, graph } = this;
    const { zoom, climb } = store.state;
    const { words } = lens;
    const fn = lens.weights.tree.find(store.state.fn);
    if (graph === "around" && !(lens.weights.functionTotal[fn] > 0)) {
      this.fillControls(lens, false);
      this.setStage(
        emptyState(
          `Pick a ${words.one}`,
          `Choose one from the list at the side, the table or the flame graph to see ${words.aroundInWords}.`,
        ),
      );
      return;
    }
    const { main, callers } = this.treesFor(lens.weights, fn);
    const path = graph === "down" ? zoom : graph === "up" ? climb : [];
    const focus = main.follow(path);
    const zoomed = graph !== "around" && zoom.length + path.length > 0;
    const lostFrame = graph === "up" ? zoom.at(topDown(lens.weights).follow(zoom).trail.length) : undefined;
    this.fillControls(lens, zoomed, lostFrame ?? path.at(focus.trail.length));
    if (callers) {
      this.captions[0].textContent = words.above;
      this.captions[1].textContent = words.below;
      this.callers.element.setAttribute("aria-label", words.above);
      this.setStage(this.captions[0], this.callers.element, this.captions[1], this.main.element);
      this.callers.show((width) => this.layout(lens, callers, width));
    } else {
      this.setStage(this.main.element);
    }
    this.main.show((width) => this.layout(lens, focus, width), focus.trail.length);
    if (this.sought) {
      this.main.pointAt(main.follow(this.sought));
      this.sought = undefined;
    }
  }

  /** `lost` is the first function of the zoom that the graph lacks. */
  private fillControls(lens: Lens, zoomed: boolean, lost?: string): void {
    const { store } = this;
    refill(
      this.controls,
      choices("segments", "Graph", graphsOf(lens.words), this.graph, (graph) => store.go({ graph, climb: [] })),
      lens.colouring,
      zoomed && button({ class: "plain", title: "Esc" }, () => store.go({ zoom: [], climb: [] }), "Reset zoom"),
      lost !== undefined && el("span", "warning", `The zoom stops short: ${lost} has no frame here.`),
      legend(lens.matches ? [...lens.legend, ["match", "Match"]] : lens.legend),
    );
  }

  /** Points at a frame, zooming as little as shows it well. */
  private seek(weights: Weights, path: string[]): void {
    const shown = this.trees?.main.follow(path);
    if (shown?.trail.length === path.length && this.main.pointAt(shown)) {
      return;
    }
    const root = this.graph === "up" ? topDown(weights).invert() : topDown(weights);
    const target = root.follow(path);
    const around = [root, ...target.trail].find(({ value }) => target.value >= matchShare * value) ?? target;
    this.sought = path;
    this.store.go(this.graph === "up" ? { zoom: [], climb: around.path } : { zoom: around.path }, "match");
  }

  /** Putting an element back would reset its scrolling and focus. */
  private setStage(...children: HTMLElement[]): void {
    if (this.stage.firstChild !== children[0]) {
      const hadFocus = this.stage.contains(document.activeElement);
      this.stage.replaceChildren(...children);
      if (hadFocus) {
        this.main.element.focus({ preventScroll: true });
      }
    }
  }

  private treesFor(weights: Weights, fn: number): Trees {
    const { graph } = this;
    const { zoom } = this.store.state;
    const key = JSON.stringify([graph, graph === "around" && fn, graph === "up" && zoom]);
    if (this.trees?.weights !== weights || this.trees.key !== key) {
      this.trees =
        graph === "around"
          ? { weights, key, main: callees(weights, fn), callers: callers(weights, fn) }
          : { weights, key, main: graph === "up" ? topDown(weights).follow(zoom).invert() : topDown(weights) };
    }
    return this.trees;
  }

  /** A click zooms to a frame or, among callers and callees, moves on to its function. */
  private activate(node: FlameNode): void {
    const zooms: Record<string, Partial<State>> = { down: { zoom: node.path }, up: { climb: node.path }, around: {} };
    this.store.go({ fn: node.fn > 0 ? node.name : "", ...zooms[this.graph] });
  }

  private layout(lens: Lens, focus: FlameNode, pixels: number): Box[] {
    const boxes: Box[] = [];
    const add = (node: FlameNode, row: number, left: number, width: number, faded = false): void => {
      const { name, short, origin } = lens.weights.tree.functions[node.fn];
      boxes.push({
        identity: node,
        row,
        left,
        width,
        faded,
        label: name,
        short,
        round: origin === "operation",
        colour: lens.colour(node),
        matched: lens.matches?.[node.fn] === 1,
        describe: () => [name, ...lens.describe(node), placeOf(lens.weights, node)],
        activate: () => this.activate(node),
      });
    };
    const depth = focus.trail.length;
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
