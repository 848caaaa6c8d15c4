// The viewer over a source that holds each answer back until a test lets it go. Answers are copies, as a server's are.
import { start } from "../../viewer/src/app.ts";
import { embeddedSource } from "../../viewer/src/data/embedded.ts";
import { readPage } from "../../viewer/src/data/payload.ts";

/** The open questions, the oldest first. */
window.held = [];
window.holding = false;

function holdingBack(source) {
  const ask = (name, ...question) =>
    new Promise((resolve, reject) => {
      const answer = async () => resolve(structuredClone(await source[name](...structuredClone(question))));
      if (window.holding) {
        window.held.push({ name, answer, fail: () => reject(new Error("The server went away.")) });
      } else {
        setTimeout(answer, 20);
      }
    });
  return new Proxy(
    {},
    { get: (_, name) => (typeof source[name] === "function" ? ask.bind(null, name) : source[name]) },
  );
}

start(embeddedSource(readPage()).then(holdingBack));
