// The frame around both kinds of page: heading, tabs, search, theme and keys.
import type { Weights } from "../model/calls";
import type { FunctionInfo } from "../model/payload";
import { search } from "../model/search";
import type { State, Store } from "../state";
import { button, type Child, el, refill } from "../ui/dom";
import { counted, percent } from "../ui/format";
import { applyTheme, isDark, onSystemTheme } from "../ui/theme";
import { hideTooltip } from "../ui/tooltip";
import { type Choice, choices } from "../ui/widgets";
import { installKeys, type Key } from "./keys";

export interface Page {
  title: string;
  subtitle: string;
  functions: FunctionInfo[];
  tabs: Choice[];
  /** Stands between the heading and the tabs. */
  top: HTMLElement;
  /** Keys of its own, and what they do. */
  keys: Key[];
  nextMatch: (step: 1 | -1) => void;
}

export class Shell {
  private readonly tabs = el("div");
  private readonly searchBox = el("input", {
    type: "search",
    placeholder: "Search functions  /",
    "aria-label": "Search functions",
    spellcheck: false,
  });
  private readonly searchResult = el("output", { "aria-label": "Matched share" });
  private readonly main = el("main");
  private readonly side = el("aside");
  private readonly scroller = el("div", "scroller");
  private lastSearch?: { query: string; matches?: Uint8Array };
  private last = { view: "", fn: 0 };

  constructor(
    private readonly store: Store,
    private readonly page: Page,
  ) {
    const help = installKeys(this.keys());
    document.title = `${page.title} · Sonde`;
    document.body.append(
      el(
        "header",
        "masthead",
        el("span", "brand", el("i"), "Sonde"),
        el("h1", { title: page.title }, page.title),
        el("p", {}, page.subtitle),
        button(
          { class: "icon theme", "aria-label": "Switch theme", title: "Switch theme (d)" },
          () => this.switchTheme(),
          el("i"),
        ),
        button(
          { class: "icon", "aria-label": "Keyboard shortcuts", title: "Keyboard shortcuts (?)" },
          () => help.showModal(),
          "?",
        ),
      ),
      page.top,
      el("div", "workspace", el("nav", {}, this.tabs, this.searchResult, this.searchBox), this.main, this.side),
      help,
    );
    this.searchBox.addEventListener("input", () => store.amend({ search: this.searchBox.value }));
    this.searchBox.addEventListener("keydown", (event) => {
      if (event.key === "Enter") {
        page.nextMatch(event.shiftKey ? -1 : 1);
      } else if (event.key === "Escape") {
        store.amend({ search: "" });
        this.searchBox.blur();
      }
    });
    onSystemTheme(() => store.preview({}));
    store.watch(() => applyTheme(store.state.theme));
  }

  get view(): string {
    return (this.page.tabs.find(({ id }) => id === this.store.state.view) ?? this.page.tabs[0]).id;
  }

  get matches(): Uint8Array | undefined {
    const query = this.store.state.search;
    if (this.lastSearch?.query !== query) {
      this.lastSearch = { query, matches: search(this.page.functions, query) };
    }
    return this.lastSearch.matches;
  }

  /** Brings the tabs, the search and the side panel up to date. */
  update(weights: Weights, side: Child[]): void {
    const { state } = this.store;
    const { matches, view } = this;
    hideTooltip();
    refill(
      this.tabs,
      choices("tabs", "View", this.page.tabs, view, (id) => this.open(id)),
    );
    if (this.searchBox.value !== state.search) {
      this.searchBox.value = state.search;
    }
    const found = matches ? weights.functions().filter((fn) => matches[fn] === 1).length : 0;
    this.searchResult.value = !matches
      ? ""
      : found === 0
        ? "No match"
        : `${percent(weights.matched(matches), weights.sum)} in ${counted(found, "function")}`;
    refill(this.side, ...side);
    if (state.fn !== this.last.fn) {
      this.side.scrollTop = 0;
      const heaviest = this.side.querySelector("[data-heaviest]")?.getBoundingClientRect().bottom ?? 0;
      const { bottom, height } = this.side.getBoundingClientRect();
      this.side.scrollTop = heaviest > bottom ? heaviest - bottom + height / 3 : 0;
    }
    if (view !== this.last.view) {
      this.scroller.scrollTop = 0;
    }
    this.last = { view, fn: state.fn };
  }

  /** Shows a view that lives on between updates. */
  show(pane: HTMLElement): void {
    if (this.main.firstChild !== pane) {
      this.main.replaceChildren(pane);
    }
  }

  /** Shows content that is built anew for each update. */
  showContent(content: HTMLElement): void {
    this.show(this.scroller);
    refill(this.scroller, content);
  }

  private open(view: string): void {
    this.store.go({ view, request: 0, span: [], sort: "" });
  }

  private switchTheme(): void {
    this.store.amend({ theme: isDark() ? "light" : "dark" });
  }

  private toggleGraph(graph: string): void {
    const showing = this.view === "flame" && this.store.state.graph === graph;
    this.store.go({ view: "flame", graph: showing ? "down" : graph, zoom: [] });
  }

  /** Undoes the narrowest choice. */
  private stepOut(): void {
    const { state } = this.store;
    const steps: [boolean, Partial<State>][] = [
      [this.view === "requests" && state.span.length > 0, { span: [] }],
      [this.view === "requests" && state.request > 0, { request: 0 }],
      [this.view === "flame" && state.zoom.length > 0, { zoom: [] }],
      [state.fn > 0, { fn: 0 }],
      [state.search !== "", { search: "" }],
      [state.time.length > 0, { time: [] }],
    ];
    this.store.go(steps.find(([applies]) => applies)?.[1] ?? {});
  }

  private keys(): Key[] {
    const { tabs, keys, nextMatch } = this.page;
    return [
      { keys: tabs.map((_, i) => String(i + 1)), does: "Open a tab", run: (i) => this.open(tabs[i].id) },
      ...keys,
      {
        keys: ["/"],
        does: "Search",
        run: () => {
          this.searchBox.select();
          this.searchBox.focus();
        },
      },
      { keys: ["n", "N"], does: "Next or previous match", run: (i) => nextMatch(i === 0 ? 1 : -1) },
      { keys: ["i"], does: "Invert the flame graph", run: () => this.toggleGraph("up") },
      { keys: ["c"], does: "Callers and callees of the selected function", run: () => this.toggleGraph("around") },
      {
        keys: ["g"],
        does: "Go to the graph or table; then arrows move, and Enter opens",
        run: () => this.main.querySelector<HTMLElement>(".boxes:last-child, tbody tr")?.focus(),
      },
      { keys: ["Escape"], does: "Undo the zoom, selection or search", run: () => this.stepOut() },
      { keys: ["d"], does: "Switch between light and dark", run: () => this.switchTheme() },
    ];
  }
}
