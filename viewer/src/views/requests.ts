import type { RequestInfo } from "../model/payload";
import { el } from "../ui/dom";
import { amount, clock, counted } from "../ui/format";
import { type Column, sortableTable } from "../ui/table";
import { bar, emptyState } from "../ui/widgets";
import { clearFilters } from "./filters";
import type { Scene } from "./scene";

export function endpointOf({ endpoint }: RequestInfo): string {
  return endpoint || "(no endpoint)";
}

export function outcomeOf({ events, finished, status }: RequestInfo): string {
  return (
    events.find(({ kind }) => kind === "fatal")?.text ??
    (!finished ? "unfinished" : status > 0 ? String(status) : "finished")
  );
}

export function requestTable({ store, report, selection }: Scene): HTMLElement {
  const { data } = report;
  const rows = report.requests(selection);
  if (data.requests.length === 0) {
    return emptyState(
      "No requests were recorded",
      "Web requests, command-line runs and jobs marked with Sonde\\begin_request() appear here.",
    );
  }
  if (rows.length === 0) {
    return emptyState(
      "No listed request is in this selection",
      "A report lists the slowest requests, and the slowest of each endpoint and each step of time.",
      clearFilters(store),
    );
  }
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
      cell: (row) => clock(data.start + row.start / 1e6, data.bucketCount * data.bucketWidth),
    },
  ];
  const id = (row: RequestInfo): number => data.requests.indexOf(row) + 1;
  const activate = (row: RequestInfo): void => store.go({ request: id(row), span: [] });
  const which =
    data.requests.length < data.requestCount
      ? `${rows.length} of the slowest requests`
      : counted(rows.length, "request");
  return el(
    "div",
    {},
    el("p", "hint", `${which}. Open one to see what it did over time.`),
    sortableTable({ name: "Requests", columns, order: "duration", rows, id, activate }, store),
  );
}
