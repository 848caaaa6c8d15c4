import type { FunctionInfo } from "../data/source";

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const resolved = new Map<string, string>();

export function isDark(): boolean {
  return document.documentElement.dataset.theme === "dark";
}

/** Takes "light", "dark", or anything else to follow the system. */
export function applyTheme(choice: string): void {
  const theme = choice === "dark" || (choice !== "light" && systemIsDark.matches) ? "dark" : "light";
  if (document.documentElement.dataset.theme !== theme) {
    document.documentElement.dataset.theme = theme;
    resolved.clear();
  }
}

export function onSystemTheme(listener: () => void): void {
  systemIsDark.addEventListener("change", listener);
}

/** A custom property of the style sheet, for canvases. */
export function token(name: string): string {
  let value = resolved.get(name);
  if (value === undefined) {
    value = getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
    resolved.set(name, value);
  }
  return value;
}

/** `share` of one token, and the rest of another. Both must be written as #rrggbb or #rgb. */
export function blend(name: string, other: string, share: number): string {
  const channels = (hex: string): number[] =>
    (hex.length === 4 ? hex.replace(/\w/g, "$&$&") : hex).match(/\w\w/g)?.map((pair) => parseInt(pair, 16)) ?? [];
  const rest = channels(token(other));
  return `rgb(${channels(token(name))
    .map((value, i) => Math.round(value * share + rest[i] * (1 - share)))
    .join()})`;
}

/** A token's colour, shaded by a name so that neighbours differ. */
export function shaded(base: string, name: string): string {
  let hash = 0;
  for (let i = 0; i < name.length; i++) {
    hash = (hash * 31 + name.charCodeAt(i)) % 1009;
  }
  const key = `${base}/${hash % 5}`;
  const colour = resolved.get(key) ?? blend(base, "surface", 1 - (hash % 5) * 0.07);
  resolved.set(key, colour);
  return colour;
}

export function functionColour({ name, origin }: FunctionInfo): string {
  return origin === "operation" ? token(origin) : shaded(origin, name);
}

/** For text on a box of that colour. Operations are as dark as functions are light, or the reverse. */
export function inkOn(colour: string): string {
  return token(colour === token("operation") ? "surface" : "frame-text");
}

/** A colour for each of many curves. Steps of the golden angle keep the hues of any few far apart. */
export function seriesColour(index: number): string {
  return `hsl(${((235 + index * 137.508) % 360).toFixed(0)} 65% ${isDark() ? 66 : 44}%)`;
}
