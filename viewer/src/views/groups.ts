// Lists of categories and lines of code.
import type { Site } from "../data/source";
import type { Weights } from "../model/calls";
import { byCategory, type Group, type Part } from "../model/groups";
import { placeAfter, shortName } from "../model/names";
import { type Child, el } from "../ui/dom";
import { type Ranked, ranking } from "../ui/ranking";
import { costText, type Scene } from "./scene";

const mostCallers = 3;

export function siteOfPart({ tree }: Weights, { fn, line }: Part): Site {
  const { name, file } = tree.functions[fn];
  return { function: fn > 0 ? name : null, file: file || null, line };
}

export function siteKey(site: Site): string {
  return `${site.function ?? ""}:${site.line}`;
}

/** As "Cart::total Cart.php:12". A note follows it faintly. */
export function siteLabel({ function: name, file, line }: Site, note = ""): HTMLElement {
  const at = line > 0 ? `:${line}` : "";
  const place = placeAfter(name ?? "", file ?? "", line);
  return el(
    "span",
    { class: "text", title: name === null ? undefined : `${name}\n${file ?? ""}${at}` },
    name === null ? "(no PHP code)" : shortName(name),
    el("small", {}, place, note && ` · ${note}`),
  );
}

/** Choosing it selects the function of `part`. */
function entry(scene: Scene, key: string, label: Child, value: number, part: Part): Ranked {
  const { store, weights } = scene;
  return {
    key,
    label,
    figure: costText(scene, value),
    share: value / weights.sum,
    choose: () => store.go({ fn: siteOfPart(weights, part).function ?? "" }),
  };
}

function groupEntry(scene: Scene, { name, value, parts }: Group): Ranked {
  return entry(scene, name, el("span", { class: "text", title: name }, name), value, parts[0]);
}

export function categoryList(scene: Scene): Child {
  const entries = byCategory(scene.weights).flatMap((group) => [
    groupEntry(scene, group),
    ...group.parts.slice(0, mostCallers).map((part) => {
      const site = siteOfPart(scene.weights, part);
      return { ...entry(scene, `${group.name}:${siteKey(site)}`, siteLabel(site), part.value, part), minor: true };
    }),
  ]);
  return ranking("Categories, and the code that asks for each", entries);
}
