import type { Endpoint, Overview } from "../data/source";
import type { Store } from "../state";
import { el, refill } from "../ui/dom";
import { TableView } from "../ui/table";
import { scopedHeading } from "../ui/widgets";
import { endpointTable } from "./endpoints";
import { findingList } from "./findings";

/** The first tab: what to fix, and the endpoints. Both are of the whole report, whatever is selected. */
export class OverviewView {
  readonly element: HTMLElement;
  private readonly findings = el("section");
  private readonly heading = el("div");
  private readonly table: HTMLElement;
  private readonly endpoints: TableView<Endpoint>;
  private drawn?: { overview: Overview; choices: string };

  /** `first` stands above the findings. */
  constructor(
    private readonly store: Store,
    first?: HTMLElement,
  ) {
    this.endpoints = new TableView(store);
    this.table = el("section", "endpoints", this.heading, this.endpoints.element);
    this.element = el("div", "scroller overview", first, this.findings, this.table);
  }

  update(overview: Overview): void {
    const { store, drawn } = this;
    const { endpoints, filters, served } = overview;
    const { scrollTop } = this.element;
    const choices = JSON.stringify([store.state.labels, store.state.sort]);
    if (overview !== drawn?.overview) {
      const scope = served ?? (filters === "" ? "Whole recording" : `All that passed ${filters}`);
      const title = endpoints.every(({ script }) => script) ? "Command-line runs" : "Endpoints";
      refill(this.findings, scopedHeading("What to fix", scope), ...findingList(store, overview));
      refill(this.heading, scopedHeading(title, scope));
      this.table.hidden = endpoints.length === 0;
    } else if (choices === drawn.choices) {
      // A drag over the time strip changes nothing here.
      return;
    }
    if (endpoints.length > 0) {
      this.endpoints.update(endpointTable(store, overview));
    }
    this.element.scrollTop = scrollTop;
    this.drawn = { overview, choices };
  }
}
