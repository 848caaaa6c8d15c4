import { dialog } from "../ui/dialog";
import { el, fill } from "../ui/dom";
import { definitions } from "./about";

export interface Key {
  keys: string[];
  does: string;
  /** Takes the index of the key that was pressed. */
  run: (index: number) => void;
}

/** Listens for the keys that are given at each press. Returns a function that lists them. */
export function installKeys(given: () => Key[]): () => void {
  const list = el("div");
  const help = dialog("Keyboard shortcuts", list);
  const all = (): Key[] => [...given(), { keys: ["?"], does: "Show this list", run: showHelp }];
  const showHelp = (): void => {
    fill(
      list,
      definitions(
        all().map(({ keys, does }) => [
          el("span", {}, ...keys.map((key) => el("kbd", {}, key.replace("Escape", "Esc")))),
          does,
        ]),
      ),
    );
    help.showModal();
  };
  addEventListener("keydown", (event) => {
    const busy = event.target instanceof HTMLInputElement || document.querySelector("dialog[open]") !== null;
    const entry = all().find(({ keys }) => keys.includes(event.key));
    if (entry && !busy && !event.ctrlKey && !event.metaKey && !event.altKey) {
      event.preventDefault();
      entry.run(entry.keys.indexOf(event.key));
    }
  });
  return showHelp;
}
