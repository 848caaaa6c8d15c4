import type { RequestInfo } from "../data/source";
import { noRequest, selectionKey, type Store } from "../state";
import { button, el } from "../ui/dom";
import { amount, clock, counted } from "../ui/format";
import type { Column, Table } from "../ui/table";
import { bar, emptyState } from "../ui/widgets";
import { howToNarrow, probeWasOff } from "./empty";
import { clearFilters } from "./filters";
import { type Scene, type Setting, typeOf } from "./scene";

export function endpointOf({ endpoint }: Pick<RequestInfo, "endpoint">): string {
  return endpoint || "(no endpoint)";
}

/** Without events, a script that died looks like one that finished. */
export function outcomeOf({ events, finished, status, hasEvents }: RequestInfo): string {
  return (
    events.find(({ kind }) => kind === "fatal")?.text ??
    (!finished ? "unfinished" : status > 0 ? String(status) : hasEvents ? "finished" : "not recorded")
  );
}

type Figure = "cpu" | "gc" | "compile" | "memory" | "queries";

export function figureOf(request: RequestInfo, id: Figure): string {
  if (id === "queries") {
    return request.hasOperations ? amount(request.queries, "count") : "not recorded";
  }
  if (id === "gc" || id === "compile") {
    return request.hasEvents ? amount(request[id], "time") : "not recorded";
  }
  // These are measured at a request's end.
  return !request.finished && request[id] === 0 ? "unknown" : amount(request[id], id === "memory" ? "bytes" : "time");
}

export const noEvents = `Collections, compilations and fatal errors were not recorded. ${probeWasOff("timeline")}`;

export function noRequests({ store, overview, sums }: Scene): HTMLElement {
  if (overview.listedRequests === 0) {
    return overview.filters !== ""
      ? emptyState("No requests in this report", `No request passed ${overview.filters}.`)
      : emptyState(
          "No requests were recorded",
          "Web requests, command-line runs and jobs marked with Sonde\\begin_request() appear here.",
        );
  }
  const count = Math.round(sums.requestCount);
  return emptyState(
    "No listed request is in this selection",
    count > 0
      ? `It has ${counted(count, "request")}, but a report lists only some of the slowest. ${howToNarrow(overview)}`
      : "No request started in it.",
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

export function requestTable({ store, overview }: Setting, rows: RequestInfo[]): Table<RequestInfo> {
  const figure = (id: Figure, title: string): Column<RequestInfo> => ({
    id,
    title,
    key: (row) => row[id],
    cell: (row) => figureOf(row, id),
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
    ...(typeOf(overview, "operations").present ? [figure("queries", "Queries")] : []),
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
    {
      id: "id",
      title: "ID",
      hint: "For sonde report --request",
      look: "host",
      key: (row) => row.name,
      cell: (row) => row.name,
    },
  ];
  const which =
    overview.listedRequests < overview.requestCount + overview.scriptCount
      ? `${rows.length} of the slowest requests`
      : counted(rows.length, "request");
  return {
    name: "Requests",
    caption: `${which}. Open one to see what it did over time.${rows.every(({ hasEvents }) => hasEvents) ? "" : ` ${noEvents}`}`,
    columns,
    order: "duration",
    rows,
    scope: selectionKey(store.state),
    id: ({ id }) => id,
    activate: ({ id }) => store.go({ request: id, span: [] }),
  };
}
