import { type Child, el } from "./dom";

/** Adds a closed dialog to the document. */
export function dialog(title: string, ...content: Child[]): HTMLDialogElement {
  const element = el(
    "dialog",
    { "aria-label": title },
    el("form", { method: "dialog" }, el("h2", {}, title), el("button", { class: "icon", "aria-label": "Close" }, "×")),
    ...content,
  );
  document.body.append(element);
  return element;
}

/** A dialog that asks for something, and stays open until that will do. */
export class Question {
  private readonly element: HTMLDialogElement;
  private readonly problem = el("p", { class: "warning", role: "alert" });

  /** `accept` acts on the fields, or returns what is wrong with them. */
  constructor(title: string, verb: string, fields: Child[], accept: () => string | undefined) {
    const form = el("form", "question", ...fields, this.problem, el("button", "plain primary", verb));
    this.element = dialog(title, form);
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.problem.textContent = accept() ?? "";
      if (this.problem.textContent === "") {
        this.close();
      }
    });
  }

  open(problem = ""): void {
    this.problem.textContent = problem;
    if (!this.element.open) {
      this.element.showModal();
      this.element.querySelector<HTMLElement>("input, select")?.focus();
    }
  }

  close(): void {
    this.element.close();
  }
}
