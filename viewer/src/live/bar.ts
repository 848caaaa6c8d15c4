// The live page's own controls, and what it has to say about the server. They change in place, so they keep the focus.
import type { Range, Store } from "../state";
import { button, el } from "../ui/dom";
import type { Key } from "../views/keys";
import { isComparing } from "./query";
import { type Extent, presets, rangeInWords, shifted, toRange, zoomedOut } from "./range";

export interface BarActions {
  chooseRange: () => void;
  compare: () => void;
  switchPause: () => void;
  copyLink: () => void;
  save: () => void;
  /** Tries again, or logs in. */
  mend: () => void;
}

export interface BarState {
  /** Absent until the server has said where its data lies. */
  extent?: Extent;
  range?: Range;
  /** Absent where there is no present to follow. */
  following?: { state: "live" | "held" | "paused"; text: string };
  hasView: boolean;
  trouble?: { text: string; remedy: string };
}

/** In milliseconds. */
const noteLife = 4000;

/** A screen reader speaks each change of a status. */
function setText(element: HTMLElement, text: string): void {
  if (element.textContent !== text) {
    element.textContent = text;
  }
}

/** A disabled button would drop the focus. */
function setUsable(element: HTMLElement, usable: boolean): void {
  element.setAttribute("aria-disabled", String(!usable));
}

export class Bar {
  readonly element: HTMLElement;
  readonly actions: HTMLElement;
  readonly keys: Key[];
  private readonly presets = presets.map(({ id, label, words }) =>
    button({ title: words }, () => this.store.go(toRange(id)), label),
  );
  private readonly earlier = this.icon("Earlier", ",", "‹", () => this.shift(-1));
  private readonly later = this.icon("Later", ".", "›", () => this.shift(1));
  private readonly wider = this.icon("Zoom out", "z", "−", () => this.zoomOut());
  private readonly span: HTMLElement;
  private readonly ranges: HTMLElement;
  private readonly sides: HTMLElement;
  private readonly pulse = el("span", "pulse");
  private readonly pause: HTMLElement;
  private readonly sharing: HTMLElement[];
  private readonly note = el("span", { class: "hint note", role: "status" });
  private readonly problem = el("p", { role: "alert" });
  private readonly remedy: HTMLElement;
  private readonly trouble: HTMLElement;
  private shown: BarState = { hasView: false };
  private noteTimer?: number;

  constructor(
    private readonly store: Store,
    scopes: HTMLElement,
    actions: BarActions,
  ) {
    const plain = (title: string, action: () => void, text = ""): HTMLElement =>
      button({ class: "plain", title }, action, text);
    this.span = plain("Choose from and to (r)", actions.chooseRange);
    this.span.classList.add("span", "text");
    this.ranges = el(
      "div",
      "menus",
      el("div", { class: "segments", role: "group", "aria-label": "Range" }, ...this.presets),
      el("div", "stepper", this.earlier, this.span, this.later, this.wider),
    );
    this.sides = el(
      "div",
      "menus",
      plain("Show the range again", () => this.leaveComparison(), "← Leave the comparison"),
      plain(
        "Exchange before and after",
        () => store.go({ before: store.state.after, after: store.state.before }),
        "Swap",
      ),
    );
    this.pause = plain("Stop or go on following the present (p)", actions.switchPause);
    this.sharing = [
      plain("Copy a link to this view, with its range fixed (l)", actions.copyLink, "Copy link"),
      plain("Save this view as a page that works offline", actions.save, "Save page"),
    ];
    this.actions = el(
      "div",
      "menus actions",
      plain("Two ranges or releases (v)", actions.compare, "Compare…"),
      ...this.sharing,
      this.note,
    );
    this.remedy = button("plain", actions.mend);
    this.trouble = el("div", { class: "trouble", hidden: "" }, this.problem, this.remedy);
    this.element = el(
      "div",
      "live",
      el("div", "controls", this.ranges, this.sides, el("div", "menus", this.pause, this.pulse), scopes),
      this.trouble,
    );
    this.keys = [
      { keys: ["r"], does: "Choose a range of time", run: actions.chooseRange },
      { keys: [",", "."], does: "The range before or after", run: (i) => this.shift(i === 0 ? -1 : 1) },
      { keys: ["z"], does: "Zoom out to twice the range", run: () => this.zoomOut() },
      { keys: ["p"], does: "Pause, or follow the present again", run: actions.switchPause },
      { keys: ["v"], does: "Compare two ranges or releases", run: actions.compare },
      { keys: ["l"], does: "Copy a link to this view", run: actions.copyLink },
    ];
  }

  update(shown: BarState): void {
    const { state } = this.store;
    const { range, following, trouble } = (this.shown = shown);
    this.ranges.hidden = isComparing(state);
    this.sides.hidden = !isComparing(state);
    presets.forEach(({ id }, i) =>
      this.presets[i].setAttribute("aria-pressed", String(id === state.since && state.until === "")),
    );
    setText(this.span, range ? rangeInWords(range) : "From and to…");
    setUsable(this.earlier, this.canShift(-1));
    setUsable(this.later, this.canShift(1));
    setUsable(this.wider, this.canShift(-1) || this.canShift(1));
    this.pause.hidden = this.pulse.hidden = !following;
    this.pulse.dataset.state = trouble ? "held" : following?.state;
    setText(this.pause, following?.state === "paused" ? "Resume" : "Pause");
    setText(this.pulse, trouble && following?.state === "live" ? "Stale" : (following?.text ?? ""));
    this.sharing.forEach((element) => setUsable(element, shown.hasView));
    this.trouble.hidden = !trouble;
    setText(this.problem, trouble?.text ?? "");
    setText(this.remedy, trouble?.remedy ?? "");
  }

  /** Says for a moment what became of a click. */
  tell(text: string, life = noteLife): void {
    clearTimeout(this.noteTimer);
    this.note.textContent = text;
    this.noteTimer = setTimeout(() => (this.note.textContent = ""), life);
  }

  private icon(name: string, key: string, face: string, action: () => void): HTMLElement {
    return button({ class: "icon", "aria-label": name, title: `${name} (${key})` }, action, face);
  }

  /** Whether there can be data on that side of the range. */
  private canShift(direction: number): boolean {
    const { state } = this.store;
    const { range, extent } = this.shown;
    if (!range || !extent || isComparing(state)) {
      return false;
    }
    return direction < 0 ? range[0] > extent.first : state.until + state.paused !== "" && range[1] < extent.present;
  }

  private shift(direction: number): void {
    const { range, extent } = this.shown;
    if (range && extent && this.canShift(direction)) {
      this.store.go(shifted(range, direction, extent));
    }
  }

  private zoomOut(): void {
    const { range, extent } = this.shown;
    if (range && extent && (this.canShift(-1) || this.canShift(1))) {
      this.store.go(zoomedOut(range, extent));
    }
  }

  private leaveComparison(): void {
    this.store.go({ ...this.store.afresh(), view: "overview" });
    this.span.focus();
  }
}
