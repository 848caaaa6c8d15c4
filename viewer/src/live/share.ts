// The two ways to pass a view on: a link, and the offline page.
import { withView } from "../saved";
import { serialise, type State, type Store } from "../state";
import { Question } from "../ui/dialog";
import { el } from "../ui/dom";
import { fixing, isComparing, type Query } from "./query";
import { runningTab } from "./running";
import type { Server } from "./server";

export class Sharing {
  private readonly field = el("input", { readonly: "" });
  private readonly byHand = new Question(
    "Link",
    "Done",
    [el("label", {}, "Copy this link", this.field)],
    () => undefined,
  );

  constructor(
    private readonly store: Store,
    private readonly server: Server,
  ) {}

  /** Returns false if the reader must copy it, since only HTTPS and localhost may write to the clipboard. */
  async copyLink(shown: Query): Promise<boolean> {
    const { origin, pathname } = location;
    const link = origin + pathname + serialise({ ...this.stateOf(shown), ...fixing(shown) }, this.store.home);
    try {
      await navigator.clipboard.writeText(link);
      return true;
    } catch {
      this.field.value = link;
      this.byHand.open();
      this.field.select();
      return false;
    }
  }

  async save(shown: Query): Promise<void> {
    const state = this.stateOf(shown);
    const view = state.view === runningTab ? "overview" : state.view;
    const mode = isComparing(state) ? "diff" : "report";
    const page = await this.server.text("view", [...shown.fixed, ["format", "html"]]);
    const href = URL.createObjectURL(new Blob([withView(page, mode, { ...state, view })], { type: "text/html" }));
    const end = new Date(mode === "diff" ? shown.present : shown.range[1]);
    const stamp = end
      .toLocaleString("sv")
      .replace(/\D/g, "")
      .replace(/^\d{8}/, "$&-");
    el("a", { href, download: `sonde-${mode}-${stamp}.html` }).click();
    // The browser reads it while the reader chooses a folder.
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  /** While another question is under way or has failed, it is still the old answer that the reader sees. */
  private stateOf({ state: { since, until, only, before, after } }: Query): State {
    return { ...this.store.state, since, until, only, before, after };
  }
}
