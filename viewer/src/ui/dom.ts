// Elements are only ever built from nodes and text, never from markup: names in a recording are anyone's.

export type Child = Node | string | false | undefined;

type Attributes = Record<string, string | number | boolean | undefined>;

export function fill(parent: Element, ...children: Child[]): void {
  parent.replaceChildren(...children.filter((child) => child !== false && child !== undefined));
}

/** A string in place of the attributes is the class. */
export function el<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes | string = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(typeof attributes === "string" ? { class: attributes } : attributes)) {
    if (value !== undefined) {
      element.setAttribute(name, String(value));
    }
  }
  fill(element, ...children);
  return element;
}

export function button(attributes: Attributes | string, action: () => void, ...children: Child[]): HTMLButtonElement {
  const element = el("button", attributes, ...children);
  element.addEventListener("click", action);
  return element;
}

/** The `data-key` of the element inside `parent` that has the keyboard's focus. */
export function focusedKey(parent: Element): string | undefined {
  return (parent.contains(document.activeElement) && document.activeElement?.getAttribute("data-key")) || undefined;
}

export function byKey(parent: Element, key: string | undefined): HTMLElement | null {
  return key === undefined ? null : parent.querySelector<HTMLElement>(`[data-key="${CSS.escape(key)}"]`);
}

/** Refills an element, and moves the keyboard's focus to the new element that has the same `data-key`. */
export function refill(parent: Element, ...children: Child[]): void {
  const key = focusedKey(parent);
  fill(parent, ...children);
  byKey(parent, key)?.focus({ preventScroll: true });
}
