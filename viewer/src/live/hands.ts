// New data replaces elements. That must wait while the reader has a hand on them.

let pressed = false;

export function watchHands(): void {
  addEventListener("pointerdown", ({ button }) => (pressed = button === 0), true);
  // A menu or a dialog can take the release.
  addEventListener("pointermove", ({ buttons }) => (pressed &&= buttons !== 0), true);
  for (const name of ["pointerup", "pointercancel", "keydown"]) {
    addEventListener(name, () => (pressed = false), true);
  }
}

/** Waits for the end of a click or a drag, and throws if the answer is no longer wanted by then. */
export async function handsOff(signal: AbortSignal): Promise<void> {
  while (pressed && !signal.aborted) {
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
  signal.throwIfAborted();
}

/** A selection within a field is no range of the document. */
export function isTextSelected(): boolean {
  return getSelection()?.isCollapsed === false && !(document.activeElement instanceof HTMLInputElement);
}
