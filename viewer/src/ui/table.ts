import type { Store } from "../state";
import { button, byKey, type Child, el, fill, focusedKey } from "./dom";
import { counted } from "./format";
import type { Stops } from "./stops";

export interface Column<Row> {
  id: string;
  title: string;
  hint?: string;
  /** The class of its cells. Columns of figures need none. */
  look?: string;
  /** Stands under the title: an axis or a legend for the cells. */
  scale?: HTMLElement;
  key: (row: Row) => number | string;
  cell: (row: Row) => Child;
}

export interface Table<Row> {
  name: string;
  /** Stands above the caption. */
  controls?: HTMLElement;
  caption?: string;
  columns: Column<Row>[];
  /** The column that sorts until the reader picks one. */
  order: string;
  rows: Row[];
  /** Fewer than usual, for rows that are dear to lay out. */
  rowsPerPage?: number;
  /** What chose the rows. When it changes, the table starts again from its top. */
  scope: unknown;
  id: (row: Row) => string;
  selected?: Row;
  activate: (row: Row, gesture?: string) => void;
}

const pageSize = 200;

function sorted<Row>(rows: Row[], column: Column<Row>, reversed: boolean): Row[] {
  const keyed = rows.map((row) => ({ row, key: column.key(row) }));
  const collator = new Intl.Collator("en");
  keyed.sort(({ key: a }, { key: b }) => (typeof a === "number" ? Number(b) - a : collator.compare(a, String(b))));
  return (reversed ? keyed.reverse() : keyed).map(({ row }) => row);
}

function bodyRow<Row>(table: Table<Row>, row: Row): HTMLElement {
  const cells = table.columns.map(({ look, cell }) => el("td", look ?? "figure", cell(row)));
  const attributes = { tabindex: -1, "data-key": `row:${table.id(row)}`, "aria-current": row === table.selected };
  const element = el("tr", attributes, ...cells);
  element.addEventListener("click", () => table.activate(row));
  element.addEventListener("keydown", (event) => {
    const next = { ArrowDown: element.nextElementSibling, ArrowUp: element.previousElementSibling }[event.key];
    if (next instanceof HTMLElement) {
      event.preventDefault();
      next.focus();
    } else if (event.key === "Enter") {
      event.preventDefault();
      table.activate(row);
    }
  });
  return element;
}

/** A table that sorts by a click on a heading, shows its rows a page at a time, and keeps the reader's place. */
export class TableView<Row> {
  readonly element = el("div", "scroller");
  private readonly body = el("tbody");
  private readonly more = button("more", () => this.showMore());
  private table?: Table<Row>;
  private rows: Row[] = [];
  private scope = "";

  constructor(private readonly store: Store) {}

  update(table: Table<Row>): void {
    const { sort } = this.store.state;
    const byId = (id: string): Column<Row> | undefined => table.columns.find((column) => column.id === id);
    const chosen = byId(sort.replace(/^-/, ""));
    const column = chosen ?? byId(table.order) ?? table.columns[0];
    const reversed = chosen !== undefined && sort.startsWith("-");
    const scope = JSON.stringify([column.id, reversed, table.scope]);
    const [shown, scrollTop] = scope === this.scope ? [this.body.childElementCount, this.element.scrollTop] : [0, 0];
    const focused = focusedKey(this.element);
    this.scope = scope;
    this.table = table;
    this.rows = sorted(table.rows, column, reversed);

    const selectedAt = this.selectedAt();
    fill(this.body);
    this.growTo(Math.max(shown, 1, selectedAt < 10 * pageSize ? selectedAt + 1 : 0));
    (this.body.children.item(Math.max(selectedAt, 0)) ?? this.body.firstElementChild)?.setAttribute("tabindex", "0");
    fill(
      this.element,
      table.controls,
      table.caption !== undefined && el("p", "hint", table.caption),
      el("table", { "aria-label": table.name }, el("thead", {}, this.headings(table, column, reversed)), this.body),
      this.more,
    );
    this.element.scrollTop = scrollTop;
    byKey(this.element, focused)?.focus({ preventScroll: true });
  }

  /** The rows in their order. Visiting one selects it. */
  stops(): Stops {
    return {
      count: this.rows.length,
      current: this.selectedAt(),
      visit: (index) => {
        this.growTo(index + 1);
        const row = this.body.children[index];
        row.scrollIntoView({ block: "nearest" });
        if (row instanceof HTMLElement && !(document.activeElement instanceof HTMLInputElement)) {
          row.focus();
        }
        this.table?.activate(this.rows[index], "match");
      },
    };
  }

  private selectedAt(): number {
    return this.rows.findIndex((row) => row === this.table?.selected);
  }

  private headings(table: Table<Row>, column: Column<Row>, reversed: boolean): HTMLElement {
    const cells = table.columns.map(({ id, title, hint, look, scale }) => {
      const direction = (typeof column.key(this.rows[0]) === "number") === reversed ? "ascending" : "descending";
      const resort = (): void => this.store.go({ sort: id === column.id && !reversed ? `-${id}` : id });
      return el(
        "th",
        { class: look ?? "figure", "aria-sort": id === column.id ? direction : undefined },
        button({ "data-key": `sort:${id}`, title: hint }, resort, title),
        scale,
      );
    });
    return el("tr", {}, ...cells);
  }

  /** Shows at least that many rows, in whole pages. */
  private growTo(count: number): void {
    const { table, rows, body, more } = this;
    if (table) {
      const { rowsPerPage = pageSize } = table;
      const added = rows.slice(body.childElementCount, Math.ceil(count / rowsPerPage) * rowsPerPage);
      body.append(...added.map((row) => bodyRow(table, row)));
      more.hidden = body.childElementCount === rows.length;
      more.textContent = `Show more of ${counted(rows.length, "row")}`;
    }
  }

  private showMore(): void {
    const shown = this.body.childElementCount;
    this.growTo(shown + 1);
    this.body.querySelectorAll("tr")[shown].focus({ preventScroll: true });
  }
}
