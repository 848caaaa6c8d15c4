// The Overview's table of endpoints. Its figures are of the whole report, and come from clocks, not from samples.
import type { Endpoint, Overview } from "../data/source";
import type { Store } from "../state";
import { type Child, el } from "../ui/dom";
import { amount, counted } from "../ui/format";
import { Histograms } from "../ui/histogram";
import { restMeaning, splitBar, splitFigures, splitLegend } from "../ui/split";
import type { Column, Table } from "../ui/table";
import { bar } from "../ui/widgets";
import { filterByLabel } from "./filters";
import { endpointOf } from "./requests";

const percentiles = [
  ["p50", "Half of the finished requests took at most this long"],
  ["p95", "19 in 20 took at most this long"],
  ["p99", "99 in 100 took at most this long"],
] as const;

function nameCell({ name, merged, count, finished, failures, script }: Endpoint, onlyScripts: boolean): HTMLElement {
  const notes = [
    merged > 0 && el("span", {}, counted(merged, "more endpoint")),
    script && !onlyScripts && el("span", {}, "command line"),
    failures > 0 &&
      el("span", { class: "worse", title: "With a status from 500" }, `${amount(failures, "count")} failed`),
    finished < count && el("span", {}, `${amount(count - finished, "count")} unfinished`),
  ];
  return el(
    "div",
    "lines",
    el("div", { class: "text", title: name }, endpointOf({ endpoint: name })),
    notes.some(Boolean) && el("small", "notes", ...notes),
  );
}

/** One request makes no distribution. */
function latencyColumns({ endpoints, latencyBounds }: Overview): Column<Endpoint>[] {
  const drawn = endpoints.flatMap(({ latency, finished }) => (latency && finished > 1 ? [latency] : []));
  if (drawn.length === 0) {
    return [];
  }
  const histograms = new Histograms(latencyBounds, drawn);
  return [
    {
      id: "spread",
      title: "Latency",
      hint: "How many requests took how long. The marks are p50, p95 and p99. Sorts by p99 over p50.",
      look: "latency",
      scale: histograms.axis(),
      key: ({ latency }) => (latency ? latency.p99 / Math.max(latency.p50, 1) : 0),
      cell: ({ latency, finished }) => latency !== null && finished > 1 && histograms.draw(latency),
    },
    ...percentiles.map(([id, hint]): Column<Endpoint> => ({
      id,
      title: id,
      hint,
      look: `figure ${id}`,
      key: ({ latency }) => latency?.[id] ?? -1,
      cell: ({ latency }) => (latency ? amount(latency[id], "time") : "–"),
    })),
  ];
}

function splitCell({ split, count }: Endpoint, detailed: boolean): Child {
  if (!split) {
    return el("span", "hint", "unknown until one finishes");
  }
  return el(
    "div",
    {},
    splitBar(split, count),
    detailed ? splitFigures(split, count) : split.sql === null && el("small", "hint", "SQL and HTTP not measured"),
  );
}

function caption({ endpoints, hasAllOperations }: Overview): string {
  const partly = !hasAllOperations && endpoints.some(({ split }) => split !== null && split.sql !== null);
  return [
    endpoints.length > 1 && "Choose one to select it in every tab.",
    restMeaning,
    partly && "Some processes did not record operations: their SQL and HTTP count as CPU and the rest.",
  ]
    .filter((sentence) => sentence !== false)
    .join(" ");
}

export function endpointTable(store: Store, overview: Overview): Table<Endpoint> {
  const { endpoints } = overview;
  const chosen = store.state.labels.find(([key]) => key === "endpoint")?.[1];
  const selected = endpoints.find(({ name }) => name === chosen);
  const busiest = Math.max(...endpoints.map(({ time }) => time));
  const scripts = endpoints.every(({ script }) => script);
  return {
    name: "Endpoints",
    caption: caption(overview),
    columns: [
      {
        id: "endpoint",
        title: scripts ? "Command" : "Endpoint",
        look: "widest",
        key: (row) => row.name,
        cell: (row) => nameCell(row, scripts),
      },
      {
        id: "count",
        title: scripts ? "Runs" : "Count",
        key: (row) => row.count,
        cell: (row) => amount(row.count, "count"),
      },
      {
        id: "time",
        title: "Time",
        hint: "The durations of all its requests together",
        look: "figure time",
        key: (row) => row.time,
        cell: ({ time }) => bar(time / busiest, amount(time, "time")),
      },
      ...latencyColumns(overview),
      {
        id: "split",
        title: scripts ? "A run's time" : "A request's time",
        hint: "Of the mean request. Sorts by the share of SQL and HTTP.",
        look: "parts",
        scale: splitLegend(endpoints.flatMap(({ split }) => split ?? [])),
        key: ({ split, time }) => ((split?.sql ?? 0) + (split?.http ?? 0)) / Math.max(time, 1),
        cell: (row) => splitCell(row, row === selected || endpoints.length === 1),
      },
    ],
    order: "time",
    rows: endpoints,
    rowsPerPage: 30,
    scope: "",
    id: ({ name }) => name,
    selected,
    activate: (row) => filterByLabel(store, "endpoint", row === selected || row.name === "" ? undefined : row.name),
  };
}
