// The dialogs that ask for a range, and for the sides of a comparison.
import { noRequest, type Range, type Store } from "../state";
import { Question } from "../ui/dialog";
import { el, fill } from "../ui/dom";
import { moment } from "../ui/format";
import { labelOf, rangeSelector } from "./query";
import { toFixedRange } from "./range";
import type { Release } from "./server";

const day = 86_400_000;

/** From and to, in the reader's zone. */
class RangeFields {
  private readonly inputs = [0, 1].map(() => el("input", { type: "datetime-local", step: 1 }));
  readonly element = el("div", "ends", el("label", {}, "From", this.inputs[0]), el("label", {}, "To", this.inputs[1]));

  write([from, to]: Range): void {
    [Math.floor(from / 1000), Math.ceil(to / 1000)].forEach((second, i) => {
      const offset = new Date(second * 1000).getTimezoneOffset() * 60;
      this.inputs[i].value = new Date((second - offset) * 1000).toISOString().slice(0, 19);
    });
  }

  /** Returns what is wrong, if it is no range. */
  read(): Range | string {
    const [from, to] = this.inputs.map(({ value }) => new Date(value).getTime());
    if (!(from > 0 && to > 0)) {
      return "A range needs a date and a time at each end, after 1970.";
    }
    return from < to ? [from, to] : "A range must end after it starts.";
  }
}

function zoneNote(): HTMLElement {
  return el("p", "hint", `Times are in this browser's zone, ${Intl.DateTimeFormat().resolvedOptions().timeZone}.`);
}

export class RangeQuestion {
  private readonly fields = new RangeFields();
  private readonly question: Question;

  constructor(store: Store) {
    this.question = new Question("Range of time", "Show", [this.fields.element, zoneNote()], () => {
      const range = this.fields.read();
      if (typeof range === "string") {
        return range;
      }
      store.go(toFixedRange(range));
      return undefined;
    });
  }

  open(range: Range): void {
    this.fields.write(range);
    this.question.open();
  }
}

type Offer = { text: string } & ({ range: Range } | { selectors: string[] });

/** One side: a release, or a range that starts as one of those offered. */
class SideFields {
  private readonly menu: HTMLSelectElement;
  private readonly fields = new RangeFields();
  readonly element: HTMLElement;
  private offers: Offer[] = [];

  constructor(name: string) {
    this.menu = el("select", { "aria-label": name });
    this.element = el("fieldset", {}, el("legend", {}, name), this.menu, this.fields.element);
    this.menu.addEventListener("change", () => this.follow());
    this.fields.element.addEventListener("input", () => (this.menu.selectedIndex = this.offers.length));
  }

  offer(offers: Offer[], chosen: number): void {
    this.offers = offers;
    fill(this.menu, ...[...offers.map(({ text }) => text), "Another range"].map((text) => el("option", {}, text)));
    for (const index of [0, chosen]) {
      this.menu.selectedIndex = index;
      this.follow();
    }
  }

  read(): string[] | string {
    const offer = this.offers.at(this.menu.selectedIndex);
    if (offer && "selectors" in offer) {
      return offer.selectors;
    }
    const range = this.fields.read();
    return typeof range === "string" ? range : [rangeSelector(range)];
  }

  private follow(): void {
    const offer = this.offers.at(this.menu.selectedIndex);
    this.fields.element.hidden = offer !== undefined && "selectors" in offer;
    if (offer && "range" in offer) {
      this.fields.write(offer.range);
    }
  }
}

/** The newest first. A version alone names a release, unless services or environments differ. */
function releaseOffers(releases: Release[]): Offer[] {
  const keys = (["service", "env"] as const).filter((key) => new Set(releases.map((one) => one[key])).size > 1);
  return releases
    .map((release) => {
      const where = keys.map((key) => release[key]).filter(Boolean);
      const since = moment(release.first - (release.first % 1000));
      return {
        text: `Release ${release.version}${where.length > 0 ? ` of ${where.join(", ")}` : ""}, from ${since}`,
        selectors: [...keys, "version" as const].map((key) => `${key}=${release[key]}`),
      };
    })
    .reverse();
}

export class ComparisonQuestion {
  private readonly sides = [new SideFields("Before"), new SideFields("After")];
  private readonly question: Question;

  constructor(private readonly store: Store) {
    this.question = new Question(
      "Compare",
      "Compare",
      [...this.sides.map(({ element }) => element), zoneNote()],
      () => {
        const [before, after] = this.sides.map((side) => side.read());
        if (typeof before === "string" || typeof after === "string") {
          return [before, after].find((side) => typeof side === "string");
        }
        if (before.join() === after.join()) {
          return "Both sides are the same.";
        }
        this.compare(before, after);
        return undefined;
      },
    );
  }

  /** It proposes the latest two releases of a service, if the later one came in the range. */
  open(range: Range, releases: Release[]): void {
    const [from, to] = range;
    const back = (text: string, by: number): Offer => ({ text, range: [from - by, to - by] });
    const earlier = [back("The period before", to - from), back("A day earlier", day), back("A week earlier", 7 * day)];
    const offers = releaseOffers(releases);
    const newest = [...releases].reverse();
    const later = newest.findIndex(({ first }) => first > from && first <= to);
    const { service, env } = newest.at(later) ?? {};
    const older = newest.findIndex((one, i) => later >= 0 && i > later && one.service === service && one.env === env);
    this.sides[0].offer([...earlier, ...offers], older < 0 ? 0 : earlier.length + older);
    this.sides[1].offer([{ text: "The range on the strip", range }, ...offers], older < 0 ? 0 : 1 + later);
    this.question.open();
  }

  /** A label of both sides becomes a filter. A filter on a side's own key would let other values into that side. */
  private compare(...sides: [before: string[], after: string[]]): void {
    const { store } = this;
    const common = sides[0].filter((selector) => sides[1].includes(selector));
    const [before, after] = sides.map((side) => side.filter((selector) => !common.includes(selector)));
    const kept = store.state.labels.filter(([key]) => !sides.flat().some((one) => one.startsWith(`${key}=`)));
    const labels = [...kept, ...common.map(labelOf)];
    store.go({ before, after, labels, view: "flame", only: "", sort: "", time: [], ...noRequest });
  }
}
