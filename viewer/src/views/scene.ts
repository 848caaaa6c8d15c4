import type { Weights } from "../model/calls";
import type { RequestInfo } from "../model/payload";
import type { Report } from "../model/report";
import type { Selection } from "../model/series";
import type { SampleType } from "../model/types";
import type { Store } from "../state";

/** What a report's state comes to, worked out once for all its views. */
export interface Scene {
  store: Store;
  report: Report;
  type: SampleType;
  selection: Selection;
  weights: Weights;
  /** The open request, if the weights are its alone. */
  request?: RequestInfo;
  /** The functions that the search finds, if there is one. */
  matches?: Uint8Array;
}
