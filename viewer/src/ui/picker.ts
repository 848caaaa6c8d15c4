import { button, el, fill } from "./dom";
import { counted } from "./format";

export interface Option {
  text: string;
  choose: () => void;
}

const mostShown = 200;

/** A button that opens a list to search and choose from. Unlike a select, it leaves the page its keys once closed. */
export class Picker {
  private readonly face = el("span", "text");
  private readonly opener: HTMLButtonElement;
  private readonly box: HTMLInputElement;
  private readonly list: HTMLElement;
  private readonly rest = el("p", "hint");
  private readonly popup: HTMLElement;
  readonly element: HTMLElement;
  private options: Option[] = [];
  private shown: Option[] = [];
  private active = 0;

  /** It asks for its options as it opens, so that a list never moves under the reader. */
  constructor(
    private readonly name: string,
    private readonly source: () => Option[],
  ) {
    this.opener = button(
      { class: "plain", "aria-label": name, "aria-haspopup": "listbox", "aria-expanded": false },
      () => (this.popup.hidden ? this.open() : this.close()),
      this.face,
    );
    this.box = el("input", {
      role: "combobox",
      "aria-label": "Narrow the list",
      "aria-expanded": true,
      "aria-controls": `${name}-options`,
      placeholder: "Type to narrow",
      spellcheck: false,
    });
    this.list = el("ul", { role: "listbox", id: `${name}-options`, tabindex: -1 });
    this.popup = el("div", { class: "popup", hidden: "" }, this.box, this.list, this.rest);
    this.element = el("div", "picker", this.opener, this.popup);
    this.box.addEventListener("input", () => this.narrow());
    this.box.addEventListener("keydown", (event) => this.onKey(event));
    this.box.addEventListener("blur", () => this.setOpen(false));
    // While the list is open, a press on it or on its button leaves the focus in the box.
    this.element.addEventListener("mousedown", (event) => {
      if (!this.popup.hidden && event.target !== this.box) {
        event.preventDefault();
      }
    });
  }

  set text(text: string) {
    this.face.textContent = this.opener.title = text;
  }

  open(): void {
    this.setOpen(true);
    this.box.value = "";
    this.renew();
    this.popup.style.translate = "";
    this.popup.style.translate = `${Math.max(0, 8 - this.popup.getBoundingClientRect().left)}px`;
    this.highlight(this.shown.findIndex(({ text }) => text === this.face.textContent));
    this.box.focus();
  }

  /** For options that came only after it opened. */
  renew(): void {
    if (!this.popup.hidden) {
      this.options = this.source();
      this.narrow();
    }
  }

  private setOpen(open: boolean): void {
    this.popup.hidden = !open;
    this.opener.setAttribute("aria-expanded", String(open));
  }

  private close(chosen?: Option): void {
    this.opener.focus();
    this.setOpen(false);
    chosen?.choose();
  }

  private narrow(): void {
    const words = this.box.value.toLowerCase().split(" ");
    const found = this.options.filter(({ text }) => words.every((word) => text.toLowerCase().includes(word)));
    this.shown = found.slice(0, mostShown);
    const items = this.shown.map((option, i) => {
      const item = el(
        "li",
        { role: "option", id: `${this.name}-${i}`, class: "text", title: option.text },
        option.text,
      );
      item.addEventListener("click", () => this.close(option));
      return item;
    });
    fill(this.list, ...items);
    const left = found.length - items.length;
    this.rest.textContent = left > 0 ? `and ${counted(left, "other")}` : "No match";
    this.rest.hidden = left === 0 && found.length > 0;
    this.highlight(0);
  }

  private highlight(index: number): void {
    this.active = Math.max(0, Math.min(this.shown.length - 1, index));
    [...this.list.children].forEach((item, i) => item.setAttribute("aria-selected", String(i === this.active)));
    const item = this.list.children.item(this.active);
    item?.scrollIntoView({ block: "nearest" });
    this.box.setAttribute("aria-activedescendant", item?.id ?? "");
  }

  private onKey(event: KeyboardEvent): void {
    const actions: Partial<Record<string, () => void>> = {
      ArrowDown: () => this.highlight(this.active + 1),
      ArrowUp: () => this.highlight(this.active - 1),
      Enter: () => this.close(this.shown.at(this.active)),
      Escape: () => this.close(),
    };
    const action = actions[event.key];
    if (action && !event.isComposing) {
      event.preventDefault();
      action();
    }
  }
}
