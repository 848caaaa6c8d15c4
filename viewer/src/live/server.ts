// What `sonde serve` answers (docs/serve.md), and how the page asks. Times are Unix milliseconds.
import type { Packed } from "../data/payload";
import type { Deploy } from "../data/source";
import type { Login } from "./login";

export interface Release {
  service: string;
  env: string;
  version: string;
  first: number;
  last: number;
}

/** Its lists have the oldest first. */
export interface Outline {
  now: number;
  first: number | null;
  last: number | null;
  /** Some input is a directory, so more may come. */
  live: boolean;
  services: string[];
  hosts: string[];
  releases: Release[];
  deploys: Deploy[];
}

export interface RunningRequest {
  id: string;
  endpoint: string | null;
  service: string | null;
  host: string | null;
  pid: number;
  script: boolean;
  start: number;
  /** Nanoseconds. */
  duration: number;
  state: "cpu" | "sleep" | "queue" | null;
  function: string | null;
  file: string | null;
  line: number | null;
  operation: string | null;
}

export interface Judgement {
  verdict: "worse" | "same" | "waiting";
  text: string;
  /** What to ask for the whole comparison. */
  before: string[];
  after: string[];
  labels: string[];
  endpoints: { name: string; slower: boolean; more_queries: boolean; text: string }[];
}

interface Answers {
  outline: Outline;
  view: Packed;
  report: { endpoints: { name: string }[] };
  running: { requests: RunningRequest[] };
  deploy: Judgement;
}

export type Parameters = [name: string, value: string][];

/** Why there is no answer. The message is a sentence for the reader. */
export class Trouble extends Error {
  /** `wait` is the milliseconds after which a busy server wants to be asked again. */
  constructor(
    readonly kind: "away" | "busy" | "refused" | "login",
    message: string,
    readonly wait = 0,
  ) {
    super(message);
  }
}

/** In milliseconds. A connection that a dead machine never closes must not hold the page for ever. */
const patience = 90_000;

/** The server gives its reason as JSON. Any other answer is a proxy's. */
function troubleOf({ status, headers }: Response, body: string): Trouble {
  let reason: unknown;
  try {
    reason = (JSON.parse(body) as { error?: unknown }).error;
  } catch {
    reason = undefined;
  }
  if (typeof reason !== "string") {
    return status >= 500
      ? new Trouble("away", `The server cannot be reached: its proxy answers ${status}.`)
      : new Trouble("refused", `The request was refused with status ${status}.`);
  }
  const seconds = Number(headers.get("Retry-After"));
  return status === 503 && seconds > 0
    ? new Trouble("busy", "The server is busy.", seconds * 1000)
    : new Trouble("refused", `The server refuses: ${reason.replace(/\.?$/, ".")}`);
}

/** For the times in the server's sentences. The offset is for a server that does not know the name. */
function zoneParameters(): Parameters {
  const west = new Date().getTimezoneOffset();
  const offset = (west > 0 ? "-" : "+") + new Date(Math.abs(west) * 60_000).toISOString().slice(11, 16);
  return [
    ["zone", Intl.DateTimeFormat().resolvedOptions().timeZone],
    ["zone", offset],
  ];
}

export class Server {
  constructor(private readonly login: Login) {}

  async get<Name extends keyof Answers>(
    name: Name,
    parameters: Parameters,
    signal?: AbortSignal,
  ): Promise<Answers[Name]> {
    const text = await this.text(name, parameters, signal);
    try {
      return JSON.parse(text) as Answers[Name];
    } catch {
      throw new Trouble("away", "Something other than Sonde answers at this address.");
    }
  }

  async text(name: keyof Answers, parameters: Parameters, signal?: AbortSignal): Promise<string> {
    const query = new URLSearchParams(name === "view" ? [...parameters, ...zoneParameters()] : parameters);
    // Relative, since a proxy may put the page under any path.
    const url = `api/${name}?${query.toString()}`;
    for (let { token } = this.login; token !== undefined; token = this.login.token) {
      const { response, body } = await exchange(url, token, signal);
      if (response.ok) {
        this.login.accepted(token);
        return body;
      }
      if (response.status !== 401) {
        throw troubleOf(response, body);
      }
      this.login.refused(token);
    }
    throw new Trouble("login", "The server needs its token.");
  }
}

async function exchange(
  url: string,
  token: string,
  signal?: AbortSignal,
): Promise<{ response: Response; body: string }> {
  const either = new AbortController();
  const abort = (): void => either.abort();
  const timer = setTimeout(abort, patience);
  signal?.addEventListener("abort", abort);
  try {
    signal?.throwIfAborted();
    const headers = { Authorization: `Bearer ${token}` };
    const response = await fetch(url, { headers, cache: "no-store", signal: either.signal });
    return { response, body: await response.text() };
  } catch {
    throw new Trouble("away", "The server does not answer.");
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
  }
}
