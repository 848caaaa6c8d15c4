import { DiffPage } from "./diff-page";
import { Comparison } from "./model/comparison";
import { readPayload } from "./model/payload";
import { Report } from "./model/report";
import { ReportPage } from "./report-page";
import { Store } from "./state";
import { applyTheme } from "./ui/theme";
import { emptyState } from "./ui/widgets";

async function start(): Promise<void> {
  const store = new Store();
  applyTheme(store.state.theme);
  const { payload, columns } = await readPayload();
  const page =
    payload.mode === "diff"
      ? new DiffPage(store, new Comparison(payload, columns))
      : new ReportPage(store, new Report(payload, columns));
  store.watch(() => page.update());
}

start().catch((error: unknown) => {
  document.body.replaceChildren(
    emptyState(
      "This report cannot be shown",
      `The file may be damaged, or the browser older than 2023. ${String(error)}`,
    ),
  );
  reportError(error);
});
