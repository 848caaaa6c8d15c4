// The frame around both kinds of page: heading, tabs, search, theme and keys.
import { noRequest, type State, type Store } from "../state";
import { button, byKey, type Child, el, fill, focusedKey, refill } from "../ui/dom";
import type { Stops } from "../ui/stops";
import { applyTheme, isDark, onSystemTheme } from "../ui/theme";
import { hideTooltip } from "../ui/tooltip";
import { type Choice, choices } from "../ui/widgets";
import { installKeys, type Key } from "./keys";
import { SearchBox } from "./search-box";

export interface Page {
  title: string;
  /** Stands for the title where that may be cut. */
  heading?: Child[];
  subtitle: string;
  /** Their labels may follow the state. */
  tabs: () => Choice[];
  /** Stands between the heading and the tabs. */
  top: HTMLElement;
  /** Keys of its own, and what they do. */
  keys: Key[];
}

const keyboardTargets =
  '.findings button, .boxes:last-of-type:not([hidden]), .waterfall.only, tr[tabindex="0"], canvas[tabindex]';

/** What stays around every page, where the pages come and go. */
export interface Surround {
  /** These stand beside the heading, and under it. */
  actions: HTMLElement;
  bar: HTMLElement;
  keys: Key[];
}

export class Shell {
  readonly search: SearchBox;
  private readonly title = el("h1");
  private readonly subtitle = el("p");
  private page: Page = { title: "", subtitle: "", tabs: () => [], top: el("div", "top"), keys: [] };
  private readonly tabs = el("div");
  private readonly main = el("main");
  private readonly side = el("aside", { tabindex: -1 });
  private readonly workspace: HTMLElement;
  private readonly scroller = el("div", "scroller");
  /** Where the reader was in each pane that is not shown. An element forgets this when it leaves the document. */
  private readonly places = new WeakMap<Element, { scrollTop: number; focused?: string }>();
  private stops?: () => Stops;
  private shown?: State;
  /** The entry of the side panel that the keyboard last left it by. */
  private sideEntry?: string;

  constructor(
    private readonly store: Store,
    private readonly surround?: Surround,
  ) {
    const showHelp = installKeys(() => this.keys());
    this.search = new SearchBox(store, () => this.stops?.());
    this.workspace = el(
      "div",
      "workspace",
      el("nav", {}, this.tabs, el("div", "search", this.search.output, this.search.input)),
      this.main,
      this.side,
    );
    document.body.prepend(
      el(
        "header",
        "masthead",
        el("span", "brand", el("i"), "Sonde"),
        this.title,
        this.subtitle,
        surround?.actions,
        button(
          { class: "icon theme", "aria-label": "Switch theme", title: "Switch theme (d)" },
          () => this.switchTheme(),
          el("i"),
        ),
        button({ class: "icon", "aria-label": "Keyboard shortcuts", title: "Keyboard shortcuts (?)" }, showHelp, "?"),
      ),
      ...(surround ? [surround.bar] : []),
      this.page.top,
      this.workspace,
    );
    onSystemTheme(() => store.preview({}));
    store.watch(() => {
      applyTheme(store.state.theme);
      this.fillTabs();
    });
  }

  /** Frames another page, or the same one over new data. */
  present(page: Page): void {
    if (page.top !== this.page.top) {
      this.page.top.replaceWith(page.top);
    }
    this.page = page;
    document.title = `${page.title} · Sonde`;
    this.title.title = page.title;
    fill(this.title, ...(page.heading ?? [el("span", {}, page.title)]));
    this.subtitle.textContent = this.subtitle.title = page.subtitle;
    this.fillTabs();
  }

  fillTabs(): void {
    refill(
      this.tabs,
      choices("tabs", "View", this.page.tabs(), this.view, (id) => this.open(id)),
    );
  }

  get view(): string {
    const tabs = this.page.tabs();
    return (tabs.find(({ id }) => id === this.store.state.view) ?? tabs.at(0))?.id ?? "";
  }

  /** Marks what is shown as belonging to an earlier state. */
  set waiting(waiting: boolean) {
    document.body.setAttribute("aria-busy", String(waiting));
  }

  /** Fills the side panel, and brings the workspace into a small window if something new opened in it. */
  showSide(side: Child[]): void {
    const { state } = this.store;
    const hadFocus = this.side.contains(document.activeElement);
    const focused = focusedKey(this.side);
    hideTooltip();
    fill(this.side, ...side);
    if (state.fn !== this.shown?.fn) {
      this.scrollToHeaviestLine();
    }
    if (hadFocus) {
      const same = byKey(this.side, focused);
      const earlier = state.fn === "" ? byKey(this.side, this.sideEntry) : null;
      (same ?? earlier ?? this.side).focus({ preventScroll: same !== null || earlier === null });
      this.sideEntry = !same && this.shown?.fn === "" ? focused : this.sideEntry;
    }
    if ((["fn", "search", "request"] as const).some((key) => state[key] !== "" && state[key] !== this.shown?.[key])) {
      this.workspace.scrollIntoView({ block: "nearest" });
    }
    this.shown = state;
  }

  /** Shows a view that lives on between updates, with its way through the matches. */
  show(pane: HTMLElement, stops?: () => Stops): void {
    const old = this.main.firstElementChild;
    this.stops = stops;
    if (old === pane) {
      return;
    }
    const hadFocus = this.main.contains(document.activeElement);
    if (old && old !== this.scroller) {
      this.places.set(old, { scrollTop: old.scrollTop, focused: focusedKey(old) });
    }
    this.main.replaceChildren(pane);
    const place = this.places.get(pane);
    pane.scrollTop = place?.scrollTop ?? 0;
    if (hadFocus) {
      // The caller fills the pane next.
      queueMicrotask(() =>
        (byKey(pane, place?.focused) ?? pane.querySelector<HTMLElement>(keyboardTargets))?.focus({
          preventScroll: true,
        }),
      );
    }
  }

  /** Shows content that is built anew for each update. */
  showContent(content: HTMLElement): void {
    this.show(this.scroller);
    refill(this.scroller, content);
  }

  private scrollToHeaviestLine(): void {
    this.side.scrollTop = 0;
    const heaviest = this.side.querySelector("[data-heaviest]")?.getBoundingClientRect().bottom ?? 0;
    const { bottom, height } = this.side.getBoundingClientRect();
    this.side.scrollTop = heaviest > bottom ? heaviest - bottom + height / 3 : 0;
  }

  private open(view: string): void {
    this.store.go({ view, ...noRequest, sort: view === this.view ? this.store.state.sort : "" });
  }

  private switchTheme(): void {
    this.store.amend({ theme: isDark() ? "light" : "dark" });
  }

  private toggleGraph(graph: string): void {
    const showing = this.view === "flame" && this.store.state.graph === graph;
    this.store.go({ view: "flame", graph: showing ? "down" : graph, climb: [] });
  }

  /** Undoes the narrowest choice. */
  private stepOut(): void {
    const { state } = this.store;
    const steps: [boolean, Partial<State>][] = [
      [this.view === "requests" && state.span.length > 0, { span: [] }],
      [this.view === "requests" && state.request !== "", noRequest],
      [this.view === "flame" && state.graph === "up" && state.climb.length > 0, { climb: [] }],
      [this.view === "flame" && state.graph !== "around" && state.zoom.length > 0, { zoom: [] }],
      [state.fn !== "", { fn: "" }],
      [state.search !== "", { search: "" }],
      [this.view === "flame" && state.owner !== "", { owner: "" }],
      [this.view === "operations" && state.kind !== "", { kind: "" }],
      [state.time.length > 0, { time: [] }],
      [state.only !== "", { only: "" }],
      [this.view === "overview", { labels: [] }],
    ];
    this.store.go(steps.find(([applies]) => applies)?.[1] ?? {});
  }

  private keys(): Key[] {
    const tabs = this.page.tabs();
    return [
      { keys: tabs.map((_, i) => String(i + 1)), does: "Open a tab", run: (i) => this.open(tabs[i].id) },
      ...(this.surround?.keys ?? []),
      ...this.page.keys,
      {
        keys: ["/"],
        does: "Search",
        run: () => {
          this.search.input.select();
          this.search.input.focus();
        },
      },
      { keys: ["n", "N"], does: "Next or previous match", run: (i) => this.search.step(i === 0 ? 1 : -1) },
      { keys: ["i"], does: "Invert the flame graph", run: () => this.toggleGraph("up") },
      { keys: ["c"], does: "Callers and callees of the selected function", run: () => this.toggleGraph("around") },
      {
        keys: ["g"],
        does: "Go to the findings, graph or table; then arrows move, and Enter opens",
        run: () => this.main.querySelector<HTMLElement>(keyboardTargets)?.focus(),
      },
      { keys: ["Escape"], does: "Undo the zoom, selection or search", run: () => this.stepOut() },
      { keys: ["d"], does: "Switch between light and dark", run: () => this.switchTheme() },
    ];
  }
}
