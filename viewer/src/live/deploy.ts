// What the server says of a deploy: which endpoints got worse, and why.
import type { Deploy, Label } from "../data/source";
import type { Range, State, Store } from "../state";
import { button, type Child, el, refill } from "../ui/dom";
import { counted } from "../ui/format";
import { scopedHeading } from "../ui/widgets";
import { deployName, deployTime } from "../views/deploy-marks";
import { endpointOf } from "../views/requests";
import { labelOf } from "./query";
import type { Judgement, Trouble } from "./server";

/** More would put the findings out of reach. */
const firstShown = 4;
/** In milliseconds. A page that follows the present explains a deploy for so long, even outside its range. */
const newsLife = 86_400_000;

/** Those of the service and the environment that the labels choose. */
export function ofLabels<Item extends Pick<Deploy, "service" | "env">>(items: Item[], labels: Label[]): Item[] {
  return items.filter((item) =>
    labels.every(([key, value]) => (key !== "service" && key !== "env") || item[key] === value),
  );
}

/** The one that the reader chose, or else the latest. */
export function deployToExplain(deploys: Deploy[], state: State, [from, to]: Range): Deploy | undefined {
  const earliest = state.until === "" ? Math.min(from, to - newsLife) : from;
  return (
    deploys.find(({ time }) => String(time) === state.deploy) ??
    deploys.filter(({ time }) => time >= earliest && time <= to).at(-1)
  );
}

export class DeployView {
  readonly element = el("section", { class: "deploy", hidden: "" });
  private deploy?: Deploy;
  private judgement?: Judgement;
  private drawn = "";

  constructor(private readonly store: Store) {}

  update(deploy: Deploy | undefined, judgement: Judgement | undefined, trouble: Trouble | undefined): void {
    const wanted = JSON.stringify([deploy, judgement, !judgement && trouble?.message]);
    if (wanted !== this.drawn) {
      this.drawn = wanted;
      this.deploy = deploy;
      this.judgement = judgement;
      this.draw(trouble);
    }
  }

  /** For the other tabs. */
  notice(): Child {
    const { store, deploy, judgement } = this;
    const count = judgement?.endpoints.length ?? 0;
    return (
      deploy !== undefined &&
      judgement?.verdict === "worse" &&
      button(
        { class: "link worse text", "data-key": "deploy" },
        () => store.go({ view: "overview", sort: "" }),
        `${count > 0 ? `${counted(count, "endpoint")} got worse` : "Worse"} with ${deploy.to}`,
      )
    );
  }

  private draw(trouble?: Trouble): void {
    const { store, deploy, judgement, element } = this;
    element.hidden = !deploy;
    element.dataset.verdict = judgement?.verdict ?? "unknown";
    if (!deploy) {
      return;
    }
    const heading = scopedHeading("Deploy", `${deployName(deploy)} at ${deployTime(deploy)}`);
    if (!judgement) {
      refill(element, heading, el("p", "hint", trouble?.message ?? "Comparing it with the release before…"));
      return;
    }
    const items = judgement.endpoints.map((endpoint) => this.item(judgement, endpoint));
    const rest = store.unfolded.has("deploy") ? [] : items.splice(firstShown);
    const showRest = (): void => {
      store.unfolded.add("deploy");
      this.draw();
      element.querySelectorAll<HTMLElement>("li button")[firstShown].focus();
    };
    const lead = (key: string, action: () => void, text: string): Child =>
      button({ class: "lead", "data-key": key }, action, text);
    refill(
      element,
      heading,
      el("p", "evidence", judgement.text),
      items.length > 0 && el("ol", { "aria-label": "Endpoints that got worse" }, ...items),
      el(
        "div",
        "leads",
        judgement.after.length > 0 && lead("whole", () => this.compare(judgement), "Show the whole comparison"),
        rest.length > 0 && lead("more", showRest, `Show ${counted(rest.length, "more endpoint")}`),
      ),
    );
  }

  private item(judgement: Judgement, { name, slower, more_queries, text }: Judgement["endpoints"][0]): HTMLElement {
    return el(
      "li",
      {},
      el(
        "div",
        "heading",
        button(
          { class: "site", title: "Compare this endpoint alone", "data-key": `endpoint:${name}` },
          () => this.compare(judgement, name, slower ? "" : "operations"),
          el("span", "text", endpointOf({ endpoint: name })),
        ),
        slower && el("span", "owner worse", "slower"),
        more_queries && el("span", "owner worse", "more queries"),
      ),
      el("p", "evidence", text),
    );
  }

  private compare({ before, after, labels }: Judgement, endpoint?: string, type = ""): void {
    const own: Label[] = endpoint === undefined ? [] : [["endpoint", endpoint]];
    const { store } = this;
    store.go({
      ...store.afresh(),
      view: "flame",
      only: "",
      type,
      before,
      after,
      labels: [...labels.map(labelOf), ...own],
    });
  }
}
