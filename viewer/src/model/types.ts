export type Unit = "time" | "bytes" | "count";

export interface SampleType {
  id: string;
  label: string;
  meaning: string;
  unit: Unit;
  /** The series that add up to it. */
  series: string[];
  /** What to say when the recording has none of it. */
  absent: string;
}

const noTime = "The run may have been shorter than one sampling interval, or the time probe was off.";
const noAllocations = "The alloc probe was off, or the code allocated less than one sampling interval.";
const noHeap = "The heap probe was off, or no process ran long enough for a snapshot.";

export const sampleTypes: SampleType[] = [
  { id: "wall", label: "Wall", meaning: "elapsed time", unit: "time", series: ["cpu", "wait"], absent: noTime },
  { id: "cpu", label: "CPU", meaning: "CPU time", unit: "time", series: ["cpu"], absent: noTime },
  {
    id: "wait",
    label: "Wait",
    meaning: "waiting time",
    unit: "time",
    series: ["wait"],
    absent: "No sample found the code asleep, blocked or waiting for a CPU.",
  },
  {
    id: "alloc",
    label: "Allocated",
    meaning: "allocated memory",
    unit: "bytes",
    series: ["alloc"],
    absent: noAllocations,
  },
  {
    id: "alloc-count",
    label: "Allocations",
    meaning: "allocations",
    unit: "count",
    series: ["alloc-count"],
    absent: noAllocations,
  },
  { id: "heap", label: "Live heap", meaning: "live heap", unit: "bytes", series: ["heap"], absent: noHeap },
  { id: "heap-peak", label: "Peak heap", meaning: "peak heap", unit: "bytes", series: ["heap-peak"], absent: noHeap },
  {
    id: "exceptions",
    label: "Exceptions",
    meaning: "exceptions",
    unit: "count",
    series: ["exceptions"],
    absent: "Nothing was thrown, or the exceptions probe was off.",
  },
];

export function sampleType(id: string): SampleType {
  return sampleTypes.find((type) => type.id === id) ?? sampleTypes[0];
}

export function isGauge(type: SampleType): boolean {
  return type.id.startsWith("heap");
}
