// A comparison's list of the operations that changed.
import type { Change, DiffOverview } from "../data/source";
import { type Child, el } from "../ui/dom";
import { amount, mean } from "../ui/format";
import { operationText } from "../ui/widgets";
import { siteLabel } from "./groups";

export const verdictLooks = { noise: "hint", more: "worse", less: "better" };

function beforeAndAfter({ before, after, verdict }: Change, format: (value: number) => string, noun = ""): Child {
  const same = format(before) === format(after);
  const earlier = same ? "" : `${verdict === "noise" ? "~ " : ""}${format(before)} → `;
  return el("span", verdictLooks[verdict], earlier + format(after) + noun);
}

export function operationChanges({ operations }: DiffOverview): Child {
  const title = "Changes in operations";
  if (typeof operations !== "object") {
    return (
      operations && el("section", {}, el("h3", {}, title), el("p", "hint", `They were not measured ${operations}.`))
    );
  }
  const { perRequest, count, largest } = operations;
  const items = largest.map(({ name, site, calls, time }) =>
    el(
      "li",
      "lines",
      operationText(name),
      el(
        "small",
        {},
        site.function !== null && siteLabel(site),
        el(
          "span",
          "figure",
          beforeAndAfter(calls, mean, " calls"),
          " · ",
          beforeAndAfter(time, (value) => amount(value, "time")),
        ),
      ),
    ),
  );
  const part = count > largest.length ? `, the ${largest.length} largest of ${amount(count, "count")}` : "";
  return el(
    "section",
    {},
    el("h3", {}, `${title}, ${perRequest ? "per request" : "in all"}${part}`),
    count > 0
      ? el("ol", { class: "changes", "aria-label": title }, ...items)
      : el("p", "hint", "None is beyond noise."),
  );
}
