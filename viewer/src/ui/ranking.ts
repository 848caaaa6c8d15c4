import { button, type Child, el } from "./dom";
import { shareStyle } from "./widgets";

export interface Ranked {
  /** Tells the entry from the others of its list. */
  key: string;
  label: Child;
  figure: Child;
  share: number;
  choose: () => void;
  /** It is a part of the entry before it. */
  minor?: boolean;
  /** Stands under the label and the figure, in place of the bar behind them. */
  detail?: HTMLElement;
}

export function ranking(title: string, entries: Ranked[]): Child {
  const items = entries.map(({ key, label, figure, share, choose, minor, detail }) =>
    el(
      "li",
      { class: minor ? "minor" : undefined },
      button(
        { class: detail && "detailed", style: shareStyle(share), "data-key": `${title}:${key}` },
        choose,
        label,
        el("span", "figure", figure),
        detail,
      ),
    ),
  );
  return (
    entries.length > 0 &&
    el("section", {}, el("h3", {}, title), el("ol", { class: "ranking", "aria-label": title }, ...items))
  );
}
