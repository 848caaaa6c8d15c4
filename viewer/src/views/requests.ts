import type { RequestInfo } from "../data/source";
import { noRequest, type Store } from "../state";
import { button, el } from "../ui/dom";
import { amount, clock, counted } from "../ui/format";
import type { Column, Table } from "../ui/table";
import { bar, emptyState } from "../ui/widgets";
import { clearFilters } from "./filters";
import type { Setting } from "./scene";

export function endpointOf({ endpoint }: RequestInfo): string {
  return endpoint || "(no endpoint)";
}

export function outcomeOf({ events, finished, status }: RequestInfo): string {
  return (
    events.find(({ kind }) => kind === "fatal")?.text ??
    (!finished ? "unfinished" : status > 0 ? String(status) : "finished")
  );
}

export function noRequests({ store, overview }: Setting): HTMLElement {
  return overview.listedRequests === 0
    ? emptyState(
        "No requests were recorded",
        "Web requests, command-line runs and jobs marked with Sonde\\begin_request() appear here.",
      )
    : emptyState(
        "No listed request is in this selection",
        "A report lists the slowest requests, and the slowest of each endpoint and each step of time.",
        clearFilters(store),
      );
}

export function absentRequest(store: Store): HTMLElement {
  return emptyState(
    "That request is not in this report",
    "The link may come from a report with other filters, which lists other requests.",
    button("plain", () => store.go(noRequest), "Show the requests"),
  );
}

export function requestTable({ store, overview, selection }: Setting, rows: RequestInfo[]): Table<RequestInfo> {
  const figure = (id: "cpu" | "gc" | "compile" | "memory", title: string): Column<RequestInfo> => ({
    id,
    title,
    key: (row) => row[id],
    cell: (row) => amount(row[id], id === "memory" ? "bytes" : "time"),
  });
  const columns: Column<RequestInfo>[] = [
    {
      id: "endpoint",
      title: "Endpoint",
      look: "wide",
      key: endpointOf,
      cell: (row) => el("span", { title: row.endpoint }, endpointOf(row)),
    },
    {
      id: "duration",
      title: "Duration",
      key: (row) => row.duration,
      cell: (row) => bar(row.duration / rows[0].duration, amount(row.duration, "time")),
    },
    figure("cpu", "CPU"),
    figure("gc", "GC"),
    figure("compile", "Compile"),
    figure("memory", "Peak memory"),
    { id: "outcome", title: "Outcome", look: "word", key: outcomeOf, cell: outcomeOf },
    {
      id: "start",
      title: "Started",
      key: (row) => row.start,
      cell: (row) => clock(overview.start + row.start / 1e6, overview.bucketCount * overview.bucketWidth),
    },
  ];
  const which =
    overview.listedRequests < overview.requestCount
      ? `${rows.length} of the slowest requests`
      : counted(rows.length, "request");
  return {
    name: "Requests",
    caption: `${which}. Open one to see what it did over time.`,
    columns,
    order: "duration",
    rows,
    scope: selection,
    id: ({ id }) => id,
    activate: ({ id }) => store.go({ request: id, span: [] }),
  };
}
