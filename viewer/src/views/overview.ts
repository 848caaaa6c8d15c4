import type { Endpoint, Overview } from "../data/source";
import type { Store } from "../state";
import { el } from "../ui/dom";
import { TableView } from "../ui/table";
import { scopedHeading } from "../ui/widgets";
import { endpointTable } from "./endpoints";
import { findingList } from "./findings";

/** The first tab: what to fix, and the endpoints. Both are of the whole report, whatever is selected. */
export class OverviewView {
  readonly element: HTMLElement;
  private readonly endpoints: TableView<Endpoint>;
  private drawn?: string;

  constructor(
    private readonly store: Store,
    private readonly overview: Overview,
  ) {
    const { endpoints, filters } = overview;
    const scope = filters === "" ? "Whole recording" : `All that passed ${filters}`;
    const title = endpoints.every(({ script }) => script) ? "Command-line runs" : "Endpoints";
    this.endpoints = new TableView(store);
    this.element = el(
      "div",
      "scroller overview",
      el("section", {}, scopedHeading("What to fix", scope), ...findingList(store, overview)),
      endpoints.length > 0 && el("section", "endpoints", scopedHeading(title, scope), this.endpoints.element),
    );
  }

  update(): void {
    const { labels, sort } = this.store.state;
    // A drag over the time strip changes nothing here.
    const wanted = JSON.stringify([labels, sort]);
    if (wanted !== this.drawn && this.overview.endpoints.length > 0) {
      const { scrollTop } = this.element;
      this.endpoints.update(endpointTable(this.store, this.overview));
      this.element.scrollTop = scrollTop;
      this.drawn = wanted;
    }
  }
}
