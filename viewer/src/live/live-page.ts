// The page of `sonde serve`: asks for what the state needs, again as time passes, and says when it cannot.
import type { Deploy } from "../data/source";
import { linkedTheme, type Range, Store } from "../state";
import { button } from "../ui/dom";
import { moment } from "../ui/format";
import { applyTheme } from "../ui/theme";
import { emptyState } from "../ui/widgets";
import { clearFilters } from "../views/filters";
import { Shell } from "../views/shell";
import { Bar, type BarState } from "./bar";
import { deployToExplain, DeployView, ofLabels } from "./deploy";
import { handsOff, isTextSelected, watchHands } from "./hands";
import { LiveLabels } from "./labels";
import { Login } from "./login";
import { heartbeat, Poll } from "./poll";
import { isComparing, isServed, labelParameters, type Query, queryOf, questionKey } from "./query";
import { ComparisonQuestion, RangeQuestion } from "./questions";
import { type Extent, extentOf, firstRange, rangeOf, seconds, toFixedRange, toRange } from "./range";
import { runningTab, RunningView } from "./running";
import { type Judgement, type Outline, Server, Trouble } from "./server";
import { Sharing } from "./share";
import { answerOf, labelsOf, Stage } from "./stage";

/** In milliseconds: the pauses between answers. A view's is a share of its range, between these. */
const periods = { outline: 3000, running: 1000, count: 5000, view: [3000, 60_000], comparison: 30_000, deploy: 5000 };

class LivePage {
  private readonly login = new Login(() => this.retry());
  private readonly server = new Server(this.login);
  private readonly store = new Store("overview", isServed);
  private readonly labels = new LiveLabels(this.store, this.server);
  private readonly running = new RunningView(this.store);
  private readonly deploy = new DeployView(this.store);
  private readonly sharing = new Sharing(this.store, this.server);
  private readonly rangeQuestion = new RangeQuestion(this.store);
  private readonly comparisonQuestion = new ComparisonQuestion(this.store);
  private readonly bar = new Bar(this.store, this.labels.menus.scopes, {
    chooseRange: () => this.rangeQuestion.open(this.rangeToOffer),
    compare: () =>
      this.comparisonQuestion.open(this.rangeToOffer, ofLabels(this.outline?.releases ?? [], this.store.state.labels)),
    switchPause: () => this.switchPause(),
    copyLink: () => void this.copyLink(),
    save: () => void this.save(),
    mend: () => (this.login.token === undefined ? this.login.ask() : this.retry()),
  });
  private readonly shell = new Shell(this.store, {
    actions: this.bar.actions,
    bar: this.bar.element,
    keys: this.bar.keys,
  });
  private readonly stage = new Stage(this.store, this.shell, {
    menus: this.labels.menus,
    labels: () => this.labels.all(),
    window: {
      range: () => this.answered?.range ?? [0, 1],
      narrow: (range) => this.store.go(toFixedRange(range)),
      deploys: () => this.deploys,
      explain: ({ time }) => this.store.go({ deploy: String(time), view: "overview", sort: "" }),
    },
    deploy: this.deploy,
    running: () => (this.outline?.live ? this.running : undefined),
    nothing: () => this.nothing(),
  });
  private readonly polls = {
    outline: this.poll(
      (signal) => this.askOutline(signal),
      () => (this.isPaused ? Infinity : periods.outline),
    ),
    view: this.poll(
      (signal) => this.askView(signal),
      () => this.viewPeriod,
    ),
    running: this.poll(
      (signal) => this.askRunning(signal),
      () => this.runningPeriod,
    ),
    deploy: this.poll(
      (signal) => this.askDeploy(signal),
      () => this.deployPeriod,
    ),
  };
  private outline?: Outline;
  /** The server's clock less this one. */
  private skew = 0;
  /** The question whose answer is on the page. */
  private answered?: Query;
  /** What each poll was last started for. */
  private readonly asked = { view: "", running: "", deploy: "" };
  private explained?: { deploy: Deploy; judgement?: Judgement };
  private saving = false;

  start(): void {
    this.polls.outline.restart();
    this.store.watch(() => this.update());
    setInterval(() => {
      Object.values(this.polls).forEach((poll) => poll.tick());
      if (!document.hidden) {
        this.showStatus();
      }
    }, heartbeat);
  }

  private poll(task: (signal: AbortSignal) => Promise<void>, period: () => number): Poll {
    return new Poll(task, period, () => {
      this.explainDeploy();
      this.showStatus();
    });
  }

  private retry(): void {
    Object.values(this.polls).forEach((poll) => poll.retry());
  }

  private get extent(): Extent | undefined {
    return this.outline && extentOf(this.outline, Date.now() + this.skew);
  }

  private get deploys(): Deploy[] {
    return ofLabels(this.outline?.deploys ?? [], this.store.state.labels);
  }

  private get isPaused(): boolean {
    return this.store.state.paused !== "";
  }

  /** Whether the page shows what the state asks for. */
  private get isCurrent(): boolean {
    const { answered, store } = this;
    const { paused } = store.state;
    return (
      answered?.key === questionKey(store.state) &&
      (paused === answered.state.paused || paused === seconds(answered.present))
    );
  }

  /** The one that is shown or on its way, if the address has one that can be read. */
  private get range(): Range | undefined {
    const { extent } = this;
    try {
      return this.isCurrent ? this.answered?.range : extent && rangeOf(this.store.state, extent);
    } catch {
      return undefined;
    }
  }

  private get rangeToOffer(): Range {
    return this.range ?? [Date.now() - 3_600_000, Date.now()];
  }

  /** Why new data would take something from the reader. */
  private get hold(): string | undefined {
    const { request, time } = this.store.state;
    if (this.shell.view === "requests" && request !== "") {
      return "a request is open";
    }
    return time.length > 0 || this.stage.isChoosing
      ? "a time is selected"
      : isTextSelected()
        ? "text is selected"
        : undefined;
  }

  private get viewPeriod(): number {
    const { answered } = this;
    if (!answered?.open || this.isPaused || this.hold !== undefined) {
      return Infinity;
    }
    const [least, most] = periods.view;
    const share = (answered.range[1] - answered.range[0]) / 300;
    return isComparing(answered.state) ? periods.comparison : Math.min(most, Math.max(least, share));
  }

  private get runningPeriod(): number {
    const still = this.isPaused || isComparing(this.store.state) || isTextSelected();
    return still ? Infinity : this.shell.view === runningTab ? periods.running : periods.count;
  }

  /** A verdict can change while the release gathers requests, the more slowly the older it is. */
  private get deployPeriod(): number {
    const { explained, extent } = this;
    const still = !explained || !extent || !this.outline?.live || this.isPaused || isComparing(this.store.state);
    return still ? Infinity : Math.max(periods.deploy, (extent.present - explained.deploy.time) / 10);
  }

  /** Follows a change of the state or of the server's outline. */
  private update(): void {
    const { store, outline, asked, polls } = this;
    const { state } = store;
    if (outline && state.since === "") {
      store.amend(state.until === "" ? firstRange(outline) : { since: "all" });
      return;
    }
    const view = questionKey(state) + state.paused;
    if (outline && view !== asked.view) {
      asked.view = view;
      polls.view.restart();
    }
    const running = JSON.stringify(labelParameters(state));
    if (outline?.live && running !== asked.running) {
      asked.running = running;
      this.running.take(undefined);
      polls.running.restart();
    }
    this.explainDeploy();
    this.stage.update();
    this.showStatus();
  }

  private explainDeploy(): void {
    const { range, asked, polls } = this;
    const { state } = this.store;
    const deploy = range && !isComparing(state) ? deployToExplain(this.deploys, state, range) : undefined;
    const key = JSON.stringify(deploy ?? null);
    if (key !== asked.deploy) {
      asked.deploy = key;
      this.explained = deploy && { deploy };
      polls.deploy.restart();
    }
    this.deploy.update(deploy, this.explained?.judgement, polls.deploy.trouble);
  }

  private async askOutline(signal: AbortSignal): Promise<void> {
    const outline = await this.server.get("outline", [], signal);
    this.skew = outline.now - Date.now();
    await handsOff(signal);
    const listed = (of?: Outline): string => JSON.stringify([of?.live, of?.services, of?.hosts, of?.deploys]);
    const changed = listed(outline) !== listed(this.outline);
    this.outline = this.labels.outline = outline;
    if (this.polls.outline.trouble) {
      this.retry();
    }
    if (changed) {
      this.update();
    }
  }

  private async askView(signal: AbortSignal): Promise<void> {
    const { extent, outline, store } = this;
    // Pausing keeps what is shown.
    if (!extent || !outline || (this.isPaused && this.isCurrent)) {
      return;
    }
    const query = queryOf(store.state, extent, outline.live);
    const answer = await answerOf(await this.server.get("view", query.parameters, signal), query);
    await handsOff(signal);
    if (!this.isCurrent || this.hold === undefined) {
      this.answered = query;
      this.labels.take(query, labelsOf(answer));
      this.stage.show(answer);
      this.update();
    }
  }

  private async askRunning(signal: AbortSignal): Promise<void> {
    const { requests } = await this.server.get("running", labelParameters(this.store.state), signal);
    await handsOff(signal);
    this.running.take(requests);
    this.shell.fillTabs();
    if (this.shell.view === runningTab) {
      this.stage.update();
    }
  }

  private async askDeploy(signal: AbortSignal): Promise<void> {
    const { explained } = this;
    if (explained) {
      const { service, env, from, to } = explained.deploy;
      const judgement = await this.server.get("deploy", Object.entries({ service, env, from, to }), signal);
      await handsOff(signal);
      const summary = (of?: Judgement): string => [of?.verdict, of?.endpoints.length].join();
      const changed = summary(judgement) !== summary(explained.judgement);
      explained.judgement = judgement;
      if (changed) {
        this.update();
      }
    }
  }

  private get following(): BarState["following"] {
    const { answered, hold } = this;
    if (this.isPaused) {
      return { state: "paused", text: "Paused" };
    }
    if (!answered?.open && this.shell.view !== runningTab) {
      return undefined;
    }
    return hold === undefined ? { state: "live", text: "Live" } : { state: "held", text: `Held while ${hold}` };
  }

  private showStatus(): void {
    const { polls, answered, extent, range, following, isCurrent } = this;
    const running = this.shell.view === runningTab ? polls.running.trouble : undefined;
    const trouble = polls.outline.trouble ?? polls.view.trouble ?? running;
    const stale = !answered
      ? ""
      : isCurrent
        ? ` What you see is from ${moment(answered.present)}.`
        : ` What you see is still: ${answered.words}.`;
    const again = trouble?.kind === "away" || trouble?.kind === "busy" ? " The page keeps trying." : "";
    const remedy = trouble?.kind === "login" ? "Log in" : "Try now";
    this.bar.update({
      ...{ extent, range, following },
      hasView: answered !== undefined,
      trouble: trouble && { text: trouble.message + stale + again, remedy },
    });
    document.body.dataset.view = trouble ? "stale" : isCurrent ? "current" : "coming";
  }

  private switchPause(): void {
    const { answered, store, extent } = this;
    if (this.following && extent) {
      const present = answered && this.isCurrent ? answered.present : extent.present;
      store.amend({ paused: this.isPaused ? "" : seconds(present) });
    }
  }

  private async copyLink(): Promise<void> {
    if (this.answered && (await this.sharing.copyLink(this.answered))) {
      this.bar.tell("Copied, with the range fixed");
    }
  }

  private async save(): Promise<void> {
    if (!this.answered || this.saving) {
      return;
    }
    this.saving = true;
    this.bar.tell("Making the page…", 120_000);
    try {
      await this.sharing.save(this.answered);
      this.bar.tell("Saved");
    } catch (error) {
      this.bar.tell(`Not saved. ${error instanceof Trouble ? error.message : String(error)}`, 15_000);
    }
    this.saving = false;
  }

  private nothing(): HTMLElement {
    const { store, outline, answered } = this;
    if (!outline || outline.first === null || outline.last === null) {
      const advice = outline?.live
        ? "It shows here as soon as PHP writes to the spool. If it should have, run sonde doctor."
        : "The server's input has no data.";
      return emptyState("Nothing has been recorded", advice);
    }
    const [first, last] = [outline.first, outline.last].map((time) => moment(time - (time % 1000)));
    const where = `The server has data from ${first} to ${last}.`;
    return answered && (answered.state.labels.some(isServed) || answered.state.only !== "")
      ? emptyState("Nothing in this range passes the filters", where, clearFilters(store))
      : emptyState(
          "Nothing was recorded in this range",
          where,
          button(
            { class: "plain", "data-key": "latest" },
            () => store.go({ ...toRange(""), ...firstRange(outline) }),
            "Show the latest data",
          ),
        );
  }
}

export function startLive(): void {
  applyTheme(linkedTheme());
  watchHands();
  new LivePage().start();
}
