import { type Child, el, fill } from "./dom";

const tooltip = el("div", { class: "tooltip", role: "tooltip", hidden: "" });

/** Shows the lines beside a point of the window. The first is the heading. */
export function showTooltip(x: number, y: number, [heading, ...lines]: string[]): void {
  const rest: Child[] = lines.map((line) => line !== "" && el("div", {}, line));
  fill(tooltip, el("strong", {}, heading), ...rest);
  document.body.append(tooltip);
  tooltip.hidden = false;
  const left = Math.max(4, Math.min(x + 12, innerWidth - tooltip.offsetWidth - 8));
  const top = y + 24 + tooltip.offsetHeight > innerHeight ? y - tooltip.offsetHeight - 12 : y + 18;
  tooltip.style.translate = `${left}px ${top}px`;
}

export function hideTooltip(): void {
  tooltip.hidden = true;
}
