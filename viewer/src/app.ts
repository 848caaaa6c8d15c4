import type { Source } from "./data/source";
import { DiffPage } from "./diff-page";
import { Comparison } from "./model/comparison";
import { ReportPage } from "./report-page";
import { linkedTheme, Store } from "./state";
import { applyTheme } from "./ui/theme";
import { emptyState } from "./ui/widgets";

async function show(opening: Promise<Source>): Promise<void> {
  applyTheme(linkedTheme());
  const source = await opening;
  const store = new Store(source.mode === "diff" ? "flame" : "overview");
  const page =
    source.mode === "diff"
      ? new DiffPage(store, new Comparison(await source.sides()))
      : new ReportPage(store, source, await source.overview());
  store.watch(() => page.update());
}

/** Fills the document with the page for a source. */
export function start(source: Promise<Source>): void {
  show(source).catch((error: unknown) => {
    document.body.replaceChildren(
      emptyState(
        "This report cannot be shown",
        `The file may be damaged, or the browser older than 2023. ${String(error)}`,
      ),
    );
    reportError(error);
  });
}
