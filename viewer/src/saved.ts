// A page that was saved from a server holds the view that it was saved from. A file's name cannot hold a fragment.
import type { Source } from "./data/source";
import { offline, serialise, type State } from "./state";

const name = "sonde-view";

/** The tab that an offline page opens with. */
export function homeOf(mode: Source["mode"]): string {
  return mode === "diff" ? "flame" : "overview";
}

export function withView(page: string, mode: Source["mode"], state: State): string {
  const fragment = encodeURIComponent(serialise(offline(state), homeOf(mode)));
  return page.replace("<title>", (title) => `<meta name="${name}" content="${fragment}">\n${title}`);
}

/** A link into the page comes first. */
export function openSavedView(): void {
  const saved = document.querySelector<HTMLMetaElement>(`meta[name="${name}"]`);
  if (saved && !location.href.includes("#")) {
    history.replaceState(null, "", decodeURIComponent(saved.content));
  }
}
