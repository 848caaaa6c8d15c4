import { Trouble } from "./server";

/** In milliseconds. Changes that come faster than this make one request. */
export const heartbeat = 200;
/** A page leaves the server this many times as long as it last took. The limit is for a computer that slept. */
const restFactor = 4;
const longestRest = 60_000;
const longestRetry = 8000;
const refusedRetry = 30_000;

/** Keeps one kind of answer fresh, with at most one request under way. */
export class Poll {
  /** Why the last attempt failed. */
  trouble?: Trouble;
  private running?: AbortController;
  private wanted = false;
  private began = -Infinity;
  private ended?: number;
  private failures = 0;

  /**
   * `task` must change nothing once its signal is aborted. `period` is the milliseconds between answers for now, which
   * may be Infinity. `done` follows each attempt.
   */
  constructor(
    private readonly task: (signal: AbortSignal) => Promise<void>,
    private readonly period: () => number,
    private readonly done: () => void,
  ) {}

  /** The question has changed, so the answer on its way is of no use. */
  restart(): void {
    this.running?.abort();
    this.running = this.trouble = undefined;
    this.failures = 0;
    this.wanted = true;
    this.tick();
  }

  /** Asks again without waiting, if the last attempt failed. */
  retry(): void {
    if (this.trouble && !this.running) {
      this.wanted = true;
      this.tick();
    }
  }

  /** Asks if it is time to. A hidden tab asks only what its reader wanted. */
  tick(): void {
    const now = performance.now();
    const isDue = this.wanted
      ? now - this.began >= heartbeat
      : !document.hidden && this.ended !== undefined && now - this.ended >= this.rest(this.ended - this.began);
    if (isDue && !this.running) {
      void this.run();
    }
  }

  private rest(took: number): number {
    const backOff = Math.min(longestRetry, 500 * 2 ** this.failures);
    const earned = Math.min(longestRest, restFactor * took);
    switch (this.trouble?.kind) {
      case undefined:
        return Math.max(this.period(), earned);
      case "away":
        return backOff;
      case "busy":
        return Math.max(backOff, this.trouble.wait);
      case "refused":
        return Math.max(refusedRetry, earned);
      case "login":
        return Infinity;
    }
  }

  private async run(): Promise<void> {
    const running = (this.running = new AbortController());
    let trouble: Trouble | undefined;
    this.wanted = false;
    this.began = performance.now();
    try {
      await this.task(running.signal);
    } catch (error) {
      if (error instanceof Trouble) {
        trouble = error;
      } else if (!running.signal.aborted) {
        trouble = new Trouble("refused", `The server's answer cannot be read (${String(error)}). Reload the page.`);
        reportError(error);
      }
    }
    if (!running.signal.aborted) {
      this.running = undefined;
      this.ended = performance.now();
      this.trouble = trouble;
      this.failures = trouble ? this.failures + 1 : 0;
      this.done();
    }
  }
}
