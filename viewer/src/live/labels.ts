// The labels to choose from. A filtered answer names only its own, so the others come from elsewhere.
import type { Label } from "../data/source";
import type { Store } from "../state";
import { LabelMenus } from "../views/filters";
import { ofLabels } from "./deploy";
import { filtersOf, isComparing, type Query } from "./query";
import type { Outline, Server } from "./server";

export class LiveLabels {
  readonly menus: LabelMenus;
  outline?: Outline;
  private shown?: { query: Query; labels: Label[] };
  /** The endpoints that the question with that key would have without a filter on them. */
  private endpoints = { key: "", names: [] as string[] };

  constructor(
    private readonly store: Store,
    private readonly server: Server,
  ) {
    this.menus = new LabelMenus(store, ["service", "host"], () => this.seekEndpoints());
  }

  take(query: Query, labels: Label[]): void {
    this.shown = { query, labels };
    const { state } = query;
    if (!isComparing(state) && state.only === "" && !state.labels.some(([key]) => key === "endpoint")) {
      const names = labels.filter(([key]) => key === "endpoint").map(([, name]) => name);
      this.endpoints = { key: query.key, names };
    }
  }

  all(): Label[] {
    const { services = [], hosts = [], releases = [] } = this.outline ?? {};
    const keyed = (key: string, values: string[]): Label[] => values.filter(Boolean).map((value) => [key, value]);
    const versions = ofLabels(releases, this.store.state.labels).map(({ version }) => version);
    const all = [
      ...keyed("endpoint", this.endpoints.names),
      ...(this.shown?.labels ?? []),
      ...keyed("service", services),
      ...keyed("host", hosts),
      ...keyed("version", isComparing(this.store.state) ? [] : versions.reverse()),
    ];
    return [...new Map(all.map((label) => [JSON.stringify(label), label])).values()];
  }

  /** If that fails, the menu has those that were seen before, and asks again when it next opens. */
  private seekEndpoints(): void {
    const query = this.shown?.query;
    if (!query || query.key === this.endpoints.key) {
      return;
    }
    const sought = (this.endpoints = { ...this.endpoints, key: query.key });
    const filters = filtersOf(query).filter(([name, value]) => name !== "request" && !value.startsWith("endpoint="));
    // With details, endpoints are folded as they are in the view.
    this.server.get("report", [...filters, ["details", "1"]]).then(
      ({ endpoints }) => {
        sought.names = endpoints.map(({ name }) => name);
        this.menus.update(this.all());
        this.menus.endpoints.renew();
      },
      () => (sought.key = ""),
    );
  }
}
