import { el } from "../ui/dom";
import { definitions } from "./about";

export interface Key {
  keys: string[];
  does: string;
  /** Takes the index of the key that was pressed. */
  run: (index: number) => void;
}

/** Listens for the keys. Returns the dialog that lists them. */
export function installKeys(given: Key[]): HTMLDialogElement {
  const all = [...given, { keys: ["?"], does: "Show this list", run: () => help.showModal() }];
  const help: HTMLDialogElement = el(
    "dialog",
    { "aria-label": "Keyboard shortcuts" },
    el(
      "form",
      { method: "dialog" },
      el("h2", {}, "Keyboard shortcuts"),
      el("button", { class: "icon", "aria-label": "Close" }, "×"),
    ),
    definitions(
      all.map(({ keys, does }) => [
        el("span", {}, ...keys.map((key) => el("kbd", {}, key.replace("Escape", "Esc")))),
        does,
      ]),
    ),
  );
  addEventListener("keydown", (event) => {
    const typing = event.target instanceof HTMLInputElement;
    const entry = all.find(({ keys }) => keys.includes(event.key));
    if (entry && !typing && !help.open && !event.ctrlKey && !event.metaKey && !event.altKey) {
      event.preventDefault();
      entry.run(entry.keys.indexOf(event.key));
    }
  });
  return help;
}
