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

/** In percent of the strip. With less room than this, the newest flag flies backwards, over any other. */
const flagRoom = 6;

/** A flag has the room up to the next one. */
export function deployMarks(deploys: Deploy[], [from, to]: Range, explain?: (deploy: Deploy) => void): HTMLElement[] {
  const places = deploys.map(({ time }) => (100 * (time - from)) / (to - from));
  return deploys.map((deploy, i) => {
    const room = (places.at(i + 1) ?? 100) - places[i];
    const backwards = i === deploys.length - 1 && room < flagRoom;
    const style = backwards ? `right: ${room}%` : `left: ${places[i]}%; max-width: ${room}%`;
    const hint = `Deploy of ${deployName(deploy)} at ${deployTime(deploy)}`;
    const attributes = { class: "text", title: hint, "aria-label": hint, "data-key": hint };
    return el(
      "li",
      { style, class: backwards ? "backwards" : undefined },
      explain ? button(attributes, () => explain(deploy), deploy.to) : el("span", attributes, deploy.to),
    );
  });
}
