// Shows the server's answers in the offline pages. There is one page of each kind, which takes each new answer.
import { embeddedSource } from "../data/embedded";
import type { Packed } from "../data/payload";
import type { Label } from "../data/source";
import { DiffPage } from "../diff-page";
import { Comparison } from "../model/comparison";
import { type LiveParts, type Report, ReportPage } from "../report-page";
import type { Store } from "../state";
import { el, refill } from "../ui/dom";
import { choices } from "../ui/widgets";
import { labelChips } from "../views/filters";
import type { Shell } from "../views/shell";
import { type Query, sideInWords } from "./query";

/** A comparison holds one type. These are the ones that add up per request. */
const comparedTypes = [
  { id: "wall", label: "Wall" },
  { id: "cpu", label: "CPU" },
  { id: "wait", label: "Wait" },
  { id: "alloc", label: "Allocated" },
  { id: "alloc-count", label: "Allocations" },
  { id: "exceptions", label: "Exceptions" },
  { id: "operations", label: "Operations" },
  { id: "io-read", label: "Read" },
  { id: "io-write", label: "Written" },
];

export type Answer = Report | Comparison;

/** The server's titles spell out its paths and options. The page has words for what it asked. */
export async function answerOf(packed: Packed, { state, words }: Query): Promise<Answer> {
  const source = await embeddedSource(packed);
  if (source.mode === "report") {
    const overview = await source.overview();
    const services = overview.labels.filter(([key]) => key === "service").map(([, name]) => name);
    return { source, overview: { ...overview, title: services.join(", ") || overview.title, served: words } };
  }
  const sides = await source.sides();
  const [before, after] = [state.before, state.after].map(sideInWords);
  return new Comparison({ ...sides, overview: { ...sides.overview, before, after, filters: "" } });
}

export function labelsOf(answer: Answer): Label[] {
  return answer instanceof Comparison ? [] : answer.overview.labels;
}

export class Stage {
  private report?: ReportPage;
  private diff?: DiffPage;
  private page?: ReportPage | DiffPage;
  private readonly choices = el("div", "menus");
  private readonly menuPlace = el("div", "menus");

  constructor(
    private readonly store: Store,
    private readonly shell: Shell,
    private readonly parts: LiveParts,
  ) {}

  get isChoosing(): boolean {
    return this.page === this.report && this.report?.strip.isChoosing === true;
  }

  show(answer: Answer): void {
    const { store, shell, parts } = this;
    if (answer instanceof Comparison) {
      this.report?.leave();
      this.diff?.adopt(answer);
      this.page = this.diff ??= new DiffPage(store, shell, answer, {
        element: el("div", "controls", this.choices, this.menuPlace),
        keys: [{ keys: ["e"], does: "Choose an endpoint", run: () => parts.menus.endpoints.open() }],
      });
      parts.menus.placeIn(this.menuPlace);
    } else {
      this.report?.adopt(answer);
      this.page = this.report ??= new ReportPage(store, shell, answer, parts);
    }
  }

  update(): void {
    const { store, parts, page } = this;
    if (page instanceof DiffPage) {
      refill(
        this.choices,
        choices("segments", "Type", comparedTypes, store.state.type || "wall", (type) => store.go({ type })),
        ...labelChips(store),
      );
      parts.menus.update(parts.labels());
    }
    page?.update();
  }
}
