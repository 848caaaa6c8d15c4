// The token. It goes into one header, and never into the address or a cookie.
import { Question } from "../ui/dialog";
import { el } from "../ui/dom";

/** Servers under different paths of one host have different tokens. */
const storageKey = `sonde.token ${location.pathname}`;

/** A browser may forbid storage. The token then lasts as long as the page. */
function withStorage<Result>(use: (storage: Storage) => Result): Result | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

function kept(): string | undefined {
  return withStorage((storage) => storage.getItem(storageKey)) ?? undefined;
}

/** Nothing else can be in a header. */
function isToken(text: string): boolean {
  return /^[!-~]+$/.test(text);
}

/** Splits the token off a query or a fragment. A plus in it is no space. */
function takeToken(part: string): { token?: string; rest: string } {
  const fields = part.slice(1).split("&");
  const found = fields.find((field) => field.startsWith("token="));
  const rest = fields.filter((field) => !field.startsWith("token=")).join("&");
  return {
    token: new URLSearchParams(found?.replaceAll("+", "%2B")).get("token") ?? undefined,
    rest: rest && part[0] + rest,
  };
}

function takeFromAddress(): string | undefined {
  const [query, fragment] = [location.search, location.hash].map(takeToken);
  const token = fragment.token ?? query.token;
  if (token !== undefined) {
    const { origin, pathname } = location;
    history.replaceState(null, "", origin + pathname + query.rest + fragment.rest);
  }
  return token !== undefined && isToken(token) ? token : undefined;
}

export class Login {
  /** The one to try. */
  token = takeFromAddress() ?? kept();
  private readonly input = el("input", { type: "password", autocomplete: "off", spellcheck: false });
  private readonly question = new Question(
    "Log in",
    "Log in",
    [
      el("p", {}, "Paste the link that ", el("code", {}, "sonde serve"), " printed, or its token."),
      el("label", {}, "Token", this.input),
    ],
    () => this.enter(),
  );
  private wasTyped = false;

  /** Must come before the store, which would take a token in the fragment for a state. */
  constructor(private readonly onToken: () => void) {
    addEventListener("popstate", () => this.use(takeFromAddress()));
    // Another tab has logged in.
    addEventListener("storage", () => this.token === undefined && this.use(kept()));
    if (this.token === undefined) {
      this.ask();
    }
  }

  ask(problem?: string): void {
    this.question.open(problem);
  }

  /** Only now is it kept, so that an outdated link does not replace a token that works. */
  accepted(token: string): void {
    this.wasTyped = false;
    if (token === this.token && token !== kept()) {
      withStorage((storage) => storage.setItem(storageKey, token));
    }
  }

  refused(token: string): void {
    if (token !== this.token) {
      return;
    }
    if (token === kept()) {
      withStorage((storage) => storage.removeItem(storageKey));
    }
    this.token = token === kept() ? undefined : kept();
    if (this.token === undefined) {
      this.ask(
        this.wasTyped
          ? "The server does not accept that token."
          : "The server does not accept the token that this browser had. It may have a new one.",
      );
    }
  }

  private use(token: string | undefined): void {
    if (token !== undefined) {
      this.token = token;
      this.question.close();
      this.onToken();
    }
  }

  private enter(): string | undefined {
    const text = this.input.value.trim();
    const token = takeToken(/[?#&]token=[^&#]*/.exec(text)?.[0] ?? "").token ?? text;
    if (!isToken(token)) {
      return "A token is one word of ASCII characters.";
    }
    this.input.value = "";
    this.wasTyped = true;
    this.use(token);
    return undefined;
  }
}
