// What the colours of a report's flame graph stand for: the origin of the code, or the owner that is charged.
import { byOwner, type Charge } from "../model/groups";
import { el } from "../ui/dom";
import { functionColour, shaded } from "../ui/theme";
import { choices, originLegend } from "../ui/widgets";
import type { Lens } from "./flame-graph";
import { costText, type Scene, typeOf } from "./scene";
import { wordsOf } from "./words";

const colourings = [
  { id: "origin", label: "Origin", hint: "Colour application, vendor and built-in code apart" },
  { id: "owner", label: "Owner", hint: "Colour each plugin or package, with all that it causes (o)" },
];

const pathLegend: Lens["legend"] = [
  ["step", "Variable, property or key"],
  ["class", "Class"],
  ["engine", "Remainder"],
];

/** The style sheet has this many. */
const ownerColours = 8;
const uncoloured = "engine";

/** Nearly all of a system with plugins has one origin, so its owners tell more. */
export function colouringOf({ store, overview }: Pick<Scene, "store" | "overview">): string {
  return colourings.find(({ id }) => id === store.state.colour)?.id ?? (overview.hasPlugins ? "owner" : "origin");
}

/** The report's heaviest owners keep their colours in every selection. Others take those that are free. */
function palette(shown: Charge[]): Map<number, string> {
  const free = Array.from({ length: ownerColours }, (_, i) => i).filter((i) => !shown.some(({ id }) => id === i));
  return new Map(shown.map(({ id }) => [id, `owner-${id < ownerColours ? id : (free.pop() ?? 0)}`]));
}

function byOwners({ store, weights }: Scene): Pick<Lens, "legend" | "colour"> {
  const owners = byOwner(weights);
  const chosen = owners.filter(({ name }) => name === store.state.owner);
  const shown = chosen.length > 0 ? chosen : owners.slice(0, ownerColours);
  const colours = palette(shown);
  const colourOf = (id: number): string => colours.get(id) ?? uncoloured;
  const legend: Lens["legend"] = shown.map(({ id, name }) => [colourOf(id), name]);
  const hasOthers = weights.tree.owner.some((id, node) => node > 0 && weights.total[node] > 0 && !colours.has(id));
  return {
    legend: hasOthers ? [...legend, [uncoloured, "Others"]] : legend,
    colour: (node) => shaded(node.fn > 0 ? colourOf(node.owner) : uncoloured, node.name),
  };
}

export function lensOf(scene: Scene, matches?: Uint8Array): Lens {
  const { store, overview, type, weights } = scene;
  const { functions, stacks } = weights.tree;
  // A path is no code, and so has no owner.
  const colouring = type.paths ? undefined : colouringOf(scene);
  const byOrigins: Pick<Lens, "legend" | "colour"> = {
    legend: type.paths ? pathLegend : originLegend(typeOf(overview, "operations").present),
    colour: ({ fn }) => functionColour(functions[fn]),
  };
  return {
    weights,
    words: wordsOf(type),
    matches,
    ...(colouring === "owner" ? byOwners(scene) : byOrigins),
    colouring:
      colouring === undefined
        ? undefined
        : el(
            "div",
            "menus",
            el("span", "hint", "Colour"),
            choices("segments", "Colour", colourings, colouring, (colour) => store.go({ colour, owner: "" })),
          ),
    describe: (node) => [
      costText(scene, node.value),
      ...(colouring === "owner" && node.fn > 0 ? [`Charged to ${stacks.owners[node.owner]}`] : []),
    ],
  };
}
