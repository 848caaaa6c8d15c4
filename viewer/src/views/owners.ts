// Plugins, packages and the application, each with what it causes.
import type { Split } from "../data/source";
import { byOwner, type Charge, splitsByOwner } from "../model/groups";
import { type Child, el } from "../ui/dom";
import { counted } from "../ui/format";
import { type Ranked, ranking } from "../ui/ranking";
import { splitBar, splitFigures } from "../ui/split";
import { costText, type Scene, typeOf } from "./scene";

const mostListed = 10;
/** A smaller share has too few samples to split. */
const leastSplit = 0.01;

function splitsOf({ overview, sums, cpu, operations }: Scene): Map<string, Split> | undefined {
  const unseen = sums.requestCount > 0 && operations.requestCount === 0 && operations.costs.length === 0;
  return cpu && splitsByOwner(sums, cpu, typeOf(overview, "operations").recorded && !unseen);
}

export function ownerList(scene: Scene): Child {
  const { store, weights } = scene;
  const owners = byOwner(weights);
  const splits = splitsOf(scene);
  const entry = ({ name, value }: Charge): Ranked => {
    const split = value >= leastSplit * weights.sum ? splits?.get(name) : undefined;
    return {
      key: name,
      label: el("span", { class: "text", title: name }, name),
      figure: costText(scene, value),
      share: value / weights.sum,
      detail: split && el("span", "detail", splitBar(split), splitFigures(split)),
      choose: () => store.go({ view: "flame", graph: "down", colour: "owner", owner: name }),
    };
  };
  const others = owners.slice(mostListed);
  const list = ranking("Owners, with what they cause", owners.slice(0, mostListed).map(entry));
  if (list instanceof HTMLElement && others.length > 0) {
    const sum = others.reduce((sum, { value }) => sum + value, 0);
    list.append(el("p", "hint", `${counted(others.length, "lighter owner")}: ${costText(scene, sum)}`));
  }
  return list;
}
