/** The places that the keys for the next and previous match go through. */
export interface Stops {
  count: number;
  /** What they are, if not the matching functions. */
  noun?: string;
  /** Where the reader is among them, or -1, if the view knows. */
  current?: number;
  visit: (index: number) => void;
}
