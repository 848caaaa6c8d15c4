import type { Death } from "../data/source";
import { button, type Child, el } from "../ui/dom";
import { amount, clock, counted } from "../ui/format";
import { type Ranked, ranking } from "../ui/ranking";
import { figures } from "../ui/widgets";
import { siteKey, siteLabel } from "./groups";
import { keepersAtDeath } from "./keepers";
import type { Setting } from "./scene";

function details(setting: Setting, { endpoint, site, heap, keepers }: Death): HTMLElement {
  const { store } = setting;
  const entries = heap?.sites.map((held): Ranked => ({
    key: siteKey(held),
    label: siteLabel(held),
    figure: amount(held.value, "bytes"),
    share: held.value / heap.used,
    choose: () => store.go({ type: "heap-peak", fn: held.function ?? "" }),
  }));
  return el(
    "div",
    "death",
    figures([
      ["Endpoint", endpoint ?? "unknown"],
      ["Line", site.file === null ? "unknown" : `${site.file}:${site.line}`],
      ["In use", heap ? `${amount(heap.used, "bytes")} of ${amount(heap.limit, "bytes")}` : "unknown"],
    ]),
    keepers !== null && keepersAtDeath(setting, keepers),
    ranking("What held this heap, by the line that allocated it", entries ?? []) ||
      (keepers === null && el("p", "hint", "This report has no stacks of this heap.")),
  );
}

/** Each death at the memory limit opens to show the heap that died. */
export function deathList(setting: Setting, deaths: Death[]): Child {
  const { store, overview } = setting;
  const items = deaths.map((death) => {
    const { id, time, pid, bytes, site, keepers } = death;
    const isOpen = id === store.state.death;
    const when = clock(overview.start + time / 1e6, overview.bucketCount * overview.bucketWidth);
    const where = site.function === null ? "" : ` in ${site.function}`;
    const largest = keepers?.rows.at(0);
    const kept = largest?.remainder === false ? `, while ${largest.brief} kept ${amount(largest.bytes, "bytes")}` : "";
    return el(
      "li",
      {},
      button(
        { "data-key": `death:${id}`, "aria-expanded": isOpen },
        () => store.go({ death: isOpen ? "" : id }),
        el("span", "text", `${when}: process ${pid} asked for ${amount(bytes, "bytes")}${where}${kept}`),
      ),
      isOpen && details(setting, death),
    );
  });
  const all = counted(overview.deathCount, "death");
  const title = `${items.length < overview.deathCount ? `${items.length} of ${all}` : all} at the memory limit${items.length > 1 ? ", the newest first" : ""}`;
  return (
    items.length > 0 &&
    el("section", {}, el("h3", {}, title), el("ol", { class: "ranking", "aria-label": "Deaths" }, ...items))
  );
}
