// The tab of the requests that are running now. It follows the filters, and not the range.
import type { Store } from "../state";
import { type Child, el, fill } from "../ui/dom";
import { amount, counted } from "../ui/format";
import { ranking } from "../ui/ranking";
import { type Column, TableView } from "../ui/table";
import { bar, type Choice, emptyState, figures, operationText, scopedHeading, swatch } from "../ui/widgets";
import { filterByLabel } from "../views/filters";
import { siteLabel } from "../views/groups";
import { endpointOf } from "../views/requests";
import { isServed } from "./query";
import { seconds, toRange } from "./range";
import type { RunningRequest } from "./server";

export const runningTab = "running";

const states = { cpu: ["cpu", "On the CPU"], sleep: ["wait", "Waiting"], queue: ["queue", "Waiting for a CPU"] };

function nameOf({ endpoint }: RunningRequest): string {
  return endpointOf({ endpoint: endpoint ?? "" });
}

function stateOf({ state }: RunningRequest): string {
  return state ? states[state][1] : "No sample yet";
}

function doing(request: RunningRequest): HTMLElement {
  return el(
    "div",
    "lines",
    request.function ? el("div", "name", siteLabel({ ...request, line: request.line ?? 0 })) : "–",
    !!request.operation && el("small", {}, operationText(request.operation)),
  );
}

function columnsOf(requests: RunningRequest[]): Column<RunningRequest>[] {
  const longest = Math.max(...requests.map(({ duration }) => duration));
  const word = (id: string, title: string, key: (row: RunningRequest) => string): Column<RunningRequest> => ({
    ...{ id, title, key, cell: key },
    look: "host",
  });
  const varying = (["service", "host"] as const).filter((key) => new Set(requests.map((one) => one[key])).size > 1);
  return [
    {
      id: "endpoint",
      title: "Endpoint",
      look: "wide",
      key: nameOf,
      cell: (row) => el("span", { title: nameOf(row) }, nameOf(row)),
    },
    {
      id: "duration",
      title: "Running for",
      key: (row) => row.duration,
      cell: (row) => bar(row.duration / longest, amount(row.duration, "time")),
    },
    {
      id: "state",
      title: "State",
      look: "word",
      key: stateOf,
      cell: (row) => el("span", "name", row.state !== null && swatch(states[row.state][0]), stateOf(row)),
    },
    { id: "doing", title: "Last seen in", look: "wide", key: (row) => row.function ?? "", cell: doing },
    ...varying.map((key) => word(key, key === "host" ? "Host" : "Service", (row) => row[key] ?? "")),
    word("id", "ID", (row) => row.id),
  ];
}

export class RunningView {
  private readonly table: TableView<RunningRequest>;
  readonly element: HTMLElement;
  private requests?: RunningRequest[];

  constructor(private readonly store: Store) {
    this.table = new TableView(store);
    this.element = this.table.element;
    this.element.classList.add("operations", "running");
  }

  /** Without requests, it says that they are not known. */
  take(requests: RunningRequest[] | undefined): void {
    this.requests = requests;
  }

  tab(): Choice {
    const count = this.requests?.length ?? 0;
    return { id: runningTab, label: count > 0 ? `Running (${amount(count, "count")})` : "Running" };
  }

  update(): void {
    const { requests, store } = this;
    if (!requests) {
      fill(this.element, emptyState("Asking the server", "It has not said yet which requests are running."));
    } else if (requests.length === 0) {
      const which = store.state.labels.some(isServed) ? "No request with these labels" : "No request";
      fill(this.element, emptyState(`${which} is running now`, "One shows here once it has run for about a second."));
    } else {
      this.table.update({
        name: "Running requests",
        caption: "As of each worker's last write, whatever the range. Open one to see where its time has gone so far.",
        columns: columnsOf(requests),
        order: "duration",
        rows: requests,
        scope: store.state.labels,
        id: ({ id }) => id,
        activate: ({ id, start }) =>
          store.go({ ...store.afresh(), ...toRange(seconds(start - (start % 1000))), only: id, view: "flame" }),
      });
    }
  }

  side(): Child[] {
    const { requests = [], store } = this;
    const countBy = (key: (request: RunningRequest) => string): [string, number][] => {
      const counts = new Map<string, number>();
      requests.forEach((request) => counts.set(key(request), (counts.get(key(request)) ?? 0) + 1));
      return [...counts].sort((a, b) => b[1] - a[1]);
    };
    const endpoints = countBy(({ endpoint }) => endpoint ?? "").map(([endpoint, count]) => ({
      key: endpoint,
      label: el("span", { class: "text", title: endpoint }, endpointOf({ endpoint })),
      figure: amount(count, "count"),
      share: count / requests.length,
      choose: () => filterByLabel(store, "endpoint", endpoint),
    }));
    return [
      scopedHeading("Running now", this.requests ? counted(requests.length, "request") : ""),
      figures(countBy(stateOf).map(([state, count]) => [state, amount(count, "count")])),
      ranking("Endpoints", endpoints.slice(0, 12)),
    ];
  }
}
