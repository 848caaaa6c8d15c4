import type { Store } from "../state";
import { button, type Child, el } from "./dom";
import { counted } from "./format";

export interface Column<Row> {
  id: string;
  title: string;
  /** The class of its cells. Columns of figures need none. */
  look?: string;
  key: (row: Row) => number | string;
  cell: (row: Row) => Child;
}

export interface Table<Row> {
  name: string;
  columns: Column<Row>[];
  /** The column that sorts until the reader picks one. */
  order: string;
  rows: Row[];
  id: (row: Row) => number;
  selected?: number;
  activate: (row: Row) => void;
}

const pageSize = 200;

function sorted<Row>(rows: Row[], column: Column<Row>, reversed: boolean): Row[] {
  const keyed = rows.map((row) => ({ row, key: column.key(row) }));
  const collator = new Intl.Collator("en");
  keyed.sort(({ key: a }, { key: b }) => (typeof a === "number" ? Number(b) - a : collator.compare(a, String(b))));
  return (reversed ? keyed.reverse() : keyed).map(({ row }) => row);
}

function bodyRow<Row>(table: Table<Row>, row: Row): HTMLElement {
  const id = table.id(row);
  const cells = table.columns.map(({ look, cell }) => el("td", look ?? "figure", cell(row)));
  const element = el("tr", { tabindex: -1, "data-key": `row:${id}`, "aria-current": id === table.selected }, ...cells);
  element.addEventListener("click", () => table.activate(row));
  element.addEventListener("keydown", (event) => {
    const next = { ArrowDown: element.nextElementSibling, ArrowUp: element.previousElementSibling }[event.key];
    if (next instanceof HTMLElement) {
      event.preventDefault();
      next.focus();
    } else if (event.key === "Enter") {
      table.activate(row);
    }
  });
  return element;
}

/** A table that sorts by a click on a heading, and shows its rows a page at a time. */
export function sortableTable<Row>(table: Table<Row>, store: Store): HTMLElement {
  const { sort } = store.state;
  const byId = (id: string): Column<Row> | undefined => table.columns.find((column) => column.id === id);
  const chosen = byId(sort.replace(/^-/, ""));
  const column = chosen ?? byId(table.order) ?? table.columns[0];
  const reversed = chosen !== undefined && sort.startsWith("-");
  const rows = sorted(table.rows, column, reversed);

  const headings = table.columns.map(({ id, title, look }) => {
    const direction = (look === undefined) === reversed ? "ascending" : "descending";
    const resort = (): void => store.amend({ sort: id === column.id && !reversed ? `-${id}` : id });
    return el(
      "th",
      { class: look ?? "figure", "aria-sort": id === column.id ? direction : undefined },
      button({ "data-key": `sort:${id}` }, resort, title),
    );
  });
  const body = el("tbody");
  const grow = (): void => {
    const shown = body.childElementCount;
    body.append(...rows.slice(shown, shown + pageSize).map((row) => bodyRow(table, row)));
    more.hidden = body.childElementCount === rows.length;
    more.textContent = `Show more of ${counted(rows.length, "row")}`;
  };
  const more = button("more", grow);
  const selectedAt = rows.findIndex((row) => table.id(row) === table.selected);
  do {
    grow();
  } while (body.childElementCount <= selectedAt && selectedAt < 10 * pageSize);
  body.firstElementChild?.setAttribute("tabindex", "0");
  return el(
    "div",
    {},
    el("table", { "aria-label": table.name }, el("thead", {}, el("tr", {}, ...headings)), body),
    more,
  );
}
