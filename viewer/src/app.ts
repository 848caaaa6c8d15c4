import type { Source } from "./data/source";
import { DiffPage } from "./diff-page";
import { Comparison } from "./model/comparison";
import { ReportPage } from "./report-page";
import { homeOf, openSavedView } from "./saved";
import { linkedTheme, Store } from "./state";
import { applyTheme } from "./ui/theme";
import { emptyState } from "./ui/widgets";
import { Shell } from "./views/shell";

async function show(opening: Promise<Source>): Promise<void> {
  openSavedView();
  applyTheme(linkedTheme());
  const source = await opening;
  const store = new Store(homeOf(source.mode));
  let page: DiffPage | ReportPage;
  if (source.mode === "diff") {
    const comparison = new Comparison(await source.sides());
    page = new DiffPage(store, new Shell(store), comparison);
  } else {
    const overview = await source.overview();
    page = new ReportPage(store, new Shell(store), { source, overview });
  }
  store.watch(() => page.update());
}

export function showFailure(error: unknown): void {
  document.body.replaceChildren(
    emptyState(
      "This report cannot be shown",
      `The file may be damaged, or the browser older than 2023. ${String(error)}`,
    ),
  );
  reportError(error);
}

/** Fills the document with the page for a source. */
export function start(source: Promise<Source>): void {
  show(source).catch(showFailure);
}
