// The reasons for a view with nothing in it.
import type { Overview, ReportType } from "../data/source";
import { emptyState } from "../ui/widgets";
import { clearFilters } from "./filters";
import type { Scene } from "./scene";

export function probeWasOff(probe: string): string {
  const older = probe === "operations" ? ", or the recording is older than that probe" : "";
  return `The ${probe} probe was off${older}: see sonde.probes, or SONDE_PROBES.`;
}

export const howToSnapshot =
  "The command sonde heap asks running workers for one, and Sonde\\snapshot_heap() takes one from code.";

export function howToNarrow({ served }: Overview): string {
  return served === undefined
    ? "Make a report of it alone, with --since, --until or --label."
    : "A shorter range has more detail.";
}

/** Why the whole report has nothing of a type. */
export function whyAbsent({ filters, served }: Overview, { id, recorded, probe, level, paths }: ReportType): string {
  if (!recorded) {
    return probeWasOff(probe);
  }
  if (filters !== "" && (served === undefined || !paths)) {
    return served === undefined ? `Nothing of this type passed ${filters}.` : `Nothing of this type is in: ${served}.`;
  }
  if (paths) {
    return `No snapshot says who keeps the memory. ${howToSnapshot}`;
  }
  if (id === "operations") {
    return "The operations probe was on, but no client that it knows was called. Sonde\\with_operation() marks a call of any other.";
  }
  return `The ${probe} probe was on, but ${level ? "took no such snapshot" : "no sample found any"}. The run may have been too short.`;
}

function whyNotSelected({ overview, type, selection, sums: { foreignLabel } }: Scene): string {
  const what = type.level ? "snapshot in this report" : `sample of ${type.meaning}`;
  if (foreignLabel) {
    const blocks = type.id === "heap" ? " Its blocks have the endpoint that allocated them." : "";
    const whole = type.level ? ` A snapshot is of a whole process, and has the labels of its moment.${blocks}` : "";
    return `No ${what} has the label ${foreignLabel.join(" = ")}, at any time.${whole}`;
  }
  if (selection.to - selection.from === overview.bucketCount) {
    return `No ${what} has all these labels.`;
  }
  return `No ${what} ${selection.labels.length > 0 ? "has both this time and these labels" : "is from this time"}. Select a longer time.`;
}

/** Why the selection has no stack of the type. */
export function whyEmpty(scene: Scene): string {
  const { overview, type, sums } = scene;
  if (sums.total > 0) {
    return `Its stacks were lost in resampling. ${howToNarrow(overview)}`;
  }
  return type.present ? whyNotSelected(scene) : whyAbsent(overview, type);
}

export function nothingToShow(scene: Scene): HTMLElement {
  const { store, type, sums } = scene;
  if (sums.total > 0) {
    return emptyState("This selection is too small for this report", whyEmpty(scene), clearFilters(store));
  }
  return type.present
    ? emptyState(`No ${type.meaning} in this selection`, whyEmpty(scene), clearFilters(store))
    : emptyState(type.recorded ? `No ${type.meaning} in this report` : "Not recorded", whyEmpty(scene));
}
