// The flags of deploys, in a row above the time strip.
import type { Deploy } from "../data/source";
import type { Range } from "../state";
import { button, el } from "../ui/dom";
import { moment } from "../ui/format";

/** As "shop (prod) 1.4 → 1.5". */
export function deployName({ service, env, from, to }: Deploy): string {
  return [service, env && `(${env})`, `${from} → ${to}`].filter(Boolean).join(" ");
}

export function deployTime({ time }: Deploy): string {
  return moment(Math.floor(time / 1000) * 1000);
}

/** A flag has the room up to the next one. The last one flies backwards if the strip ends too soon for it. */
export function deployMarks(deploys: Deploy[], [from, to]: Range, explain?: (deploy: Deploy) => void): HTMLElement[] {
  const places = deploys.map(({ time }) => (100 * (time - from)) / (to - from));
  const [last = 0, previous] = places.slice(-2).reverse() as (number | undefined)[];
  const roomBehind = previous === undefined ? last : (last - previous) / 2;
  const backwards = last > 85 && roomBehind > 100 - last;
  return deploys.map((deploy, i) => {
    const isLast = i === deploys.length - 1;
    const end = isLast ? 100 : places[i + 1] - (backwards && i === deploys.length - 2 ? roomBehind : 0);
    const style =
      isLast && backwards
        ? `right: ${100 - last}%; max-width: ${roomBehind}%`
        : `left: ${places[i]}%; max-width: ${end - places[i]}%`;
    const hint = `Deploy of ${deployName(deploy)} at ${deployTime(deploy)}`;
    const attributes = { class: "text", title: hint, "aria-label": hint, "data-key": hint };
    return el(
      "li",
      { style, class: isLast && backwards ? "backwards" : undefined },
      explain ? button(attributes, () => explain(deploy), deploy.to) : el("span", attributes, deploy.to),
    );
  });
}
