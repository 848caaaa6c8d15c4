// Draws rows of boxes, for flame graphs and flame charts, and lets the mouse and the keyboard explore them.
import { splitAtArgument } from "../model/names";
import { beginPainting, repainter } from "./canvas";
import { el } from "./dom";
import { inkOn, token } from "./theme";
import { hideTooltip, showTooltip } from "./tooltip";

export interface Box {
  /** Tells the same box again after the picture has changed. */
  identity: unknown;
  row: number;
  /** Shares of the picture's width. */
  left: number;
  width: number;
  label: string;
  /** For where the label does not fit. */
  short: string;
  colour: string;
  faded?: boolean;
  matched?: boolean;
  /** It is an operation: it has round ends, and its label is cut at the end. */
  round?: boolean;
  /** It has its row to itself, so its label may stand beside it, and the whole row points at it. */
  alone?: boolean;
  describe: () => string[];
  activate: () => void;
}

type Pointer = Pick<MouseEvent, "clientX" | "clientY" | "offsetX" | "offsetY">;

const rowHeight = 20;
/** Narrower boxes, in pixels, are not worth laying out. */
export const narrowestBox = 0.6;
/** Narrower boxes are not worth pointing at. */
const noticeableBox = 4;

/** Gives up the namespace, then the end of the class, then the class, then the end of the name. A hook outlasts the rest. */
function fitted(pen: CanvasRenderingContext2D, { label, short, round }: Box, room: number): string {
  if (pen.measureText(label).width <= room) {
    return label;
  }
  const letters = Math.floor((short.length * room) / pen.measureText(short).width);
  if (letters >= short.length) {
    return short;
  }
  const [callee, argument] = splitAtArgument(short);
  const whole = round ? short : (callee.split("::").at(-1) ?? callee) + argument;
  const method = round || argument === "" || letters >= whole.length || letters < 8 ? whole : `…${argument}`;
  const spare = letters - method.length - 3;
  if (spare > 2 && method === whole) {
    return `${short.slice(0, spare)}…::${method}`;
  }
  return letters >= method.length ? method : letters < 4 ? "" : `${method.slice(0, letters - 2)}…`;
}

function colourOf({ matched, colour }: Box): string {
  return matched ? token("match") : colour;
}

export class BoxCanvas {
  // Only the visible rows are drawn: a stack can be deeper than a canvas may be high.
  readonly element: HTMLElement;
  private readonly canvas = el("canvas");
  private readonly spacer = el("div", "", this.canvas);
  private readonly announcer = el("span", { class: "spoken", "aria-live": "polite" });
  private readonly repaint: () => void;
  private layout: (width: number) => Box[] = () => [];
  private boxes: Box[] = [];
  private laidOutFor = 0;
  private rows = 0;
  private cursor?: Box;
  /** Where the mouse is, while it is on a box. */
  private pointer?: Pointer;
  private revealedRow?: number;

  /** With `upwards`, row 0 is at the bottom. */
  constructor(
    name: string,
    private readonly upwards = false,
  ) {
    this.element = el(
      "div",
      { class: "boxes", tabindex: 0, role: "application", "aria-label": name },
      this.spacer,
      this.announcer,
    );
    this.repaint = repainter(this.element, () => this.paint());
    this.element.addEventListener("scroll", this.repaint);
    this.element.addEventListener("blur", hideTooltip);
    this.element.addEventListener("keydown", (event) => this.onKey(event));
    this.canvas.addEventListener("pointermove", (event) => this.hover(this.boxAt(event), event));
    this.canvas.addEventListener("pointerleave", (event) => this.hover(undefined, event));
    this.canvas.addEventListener("click", (event) => this.boxAt(event)?.activate());
  }

  /** Shows the boxes that `layout` gives for a width in pixels, and scrolls to `row` if that has changed. */
  show(layout: (width: number) => Box[], row = 0): void {
    this.layout = layout;
    this.laidOutFor = 0;
    this.paint();
    if (row !== this.revealedRow || this.upwards) {
      this.revealedRow = row;
      this.reveal(row, 6);
    }
  }

  /** Moves the keyboard's cursor to a box, unless it is out of the picture or too thin to see. */
  pointAt(identity: unknown): boolean {
    const box = this.boxes.find(
      (other) => other.identity === identity && other.width * this.laidOutFor >= noticeableBox,
    );
    this.moveTo(box);
    return box !== undefined;
  }

  private topOf(row: number): number {
    return this.upwards ? this.spacer.offsetHeight - (row + 1) * rowHeight : row * rowHeight;
  }

  private reveal(row: number, margin: number): void {
    const { scrollTop, clientHeight } = this.element;
    const top = this.topOf(row);
    const room = Math.min(margin * rowHeight, clientHeight / 2);
    if (top < scrollTop || top + rowHeight + room > scrollTop + clientHeight) {
      this.element.scrollTop = top - Math.min(room, 2 * rowHeight);
    }
  }

  private arrange(width: number): void {
    this.boxes = this.layout(width);
    this.laidOutFor = width;
    this.rows = this.boxes.reduce((rows, box) => Math.max(rows, box.row + 1), 0);
    const { cursor } = this;
    this.cursor = this.boxes.find((box) => box.identity === cursor?.identity);
    hideTooltip();
    if (cursor && !this.cursor) {
      this.regain(cursor);
    }
  }

  /** New data makes new boxes. The reader stays on the one that is where the old one was. */
  private regain({ row, label, left }: Box): void {
    this.cursor = this.boxes
      .filter((box) => box.row === row && box.label === label)
      .sort((a, b) => Math.abs(a.left - left) - Math.abs(b.left - left))
      .at(0);
    if (this.pointer && this.cursor && this.cursor === this.boxAt(this.pointer)) {
      showTooltip(this.pointer.clientX, this.pointer.clientY, this.cursor.describe());
    }
  }

  private paint(): void {
    const { clientWidth: width, clientHeight: height } = this.element;
    if (width === 0) {
      return;
    }
    if (width !== this.laidOutFor) {
      this.arrange(width);
    }
    this.spacer.style.height = `${Math.max(height, this.rows * rowHeight)}px`;
    this.canvas.style.height = `${height}px`;
    const pen = beginPainting(this.canvas);
    const origin = this.topOf(0) - this.element.scrollTop;
    for (const box of this.boxes) {
      const y = origin + (this.upwards ? -box.row : box.row) * rowHeight;
      if (y > -rowHeight && y < height) {
        this.paintBox(pen, box, box.left * width, y, box.width * width);
      }
    }
  }

  private paintBox(pen: CanvasRenderingContext2D, box: Box, x: number, y: number, width: number): void {
    const inner = width > 3 ? width - 1 : Math.max(width - 0.3, narrowestBox);
    pen.globalAlpha = box.faded ? 0.35 : 1;
    pen.fillStyle = colourOf(box);
    if (width > 12) {
      pen.beginPath();
      pen.roundRect(x, y, inner, rowHeight - 1, box.round ? 7 : 2);
      pen.fill();
    } else {
      pen.fillRect(x, y, inner, rowHeight - 1);
    }
    pen.globalAlpha = box.faded ? 0.6 : 1;
    this.paintLabel(pen, box, x, y + rowHeight / 2, width);
    if (box === this.cursor) {
      pen.globalAlpha = 1;
      pen.strokeStyle = token("text");
      pen.lineWidth = 1.5;
      pen.strokeRect(x + 0.75, y + 0.75, Math.max(inner - 1.5, 1), rowHeight - 2.5);
    }
  }

  /** In the box if it fits there. Else it goes after or before a box that is alone, where it has more room. */
  private paintLabel(pen: CanvasRenderingContext2D, box: Box, x: number, y: number, width: number): void {
    const after = this.laidOutFor - x - width;
    const needed = box.alone ? pen.measureText(box.short).width + 9 : 0;
    const enough = Math.min(needed, Math.max(width, after, x));
    const [side, room] = width >= enough ? ["in", width] : after >= enough ? ["after", after] : ["before", x];
    if (room > 28) {
      pen.fillStyle = side === "in" ? inkOn(colourOf(box)) : token("text");
      pen.textAlign = side === "before" ? "right" : "left";
      const left = side === "before" ? x - 4 : side === "after" ? x + width + 4 : x + 4;
      pen.fillText(fitted(pen, box, room - 9), left, y, room - 7);
    }
  }

  private boxAt({ offsetX, offsetY }: Pointer): Box | undefined {
    const y = offsetY + this.element.scrollTop;
    const row = Math.floor((this.upwards ? this.spacer.offsetHeight - y : y) / rowHeight);
    const x = offsetX / this.laidOutFor;
    const slack = 1.5 / this.laidOutFor;
    const within = (margin: number) => (box: Box) =>
      box.row === row && (box.alone === true || (x >= box.left - margin && x < box.left + box.width + margin));
    return this.boxes.find(within(0)) ?? this.boxes.find(within(slack));
  }

  private hover(box: Box | undefined, { clientX, clientY, offsetX, offsetY }: Pointer): void {
    this.pointer = box && { clientX, clientY, offsetX, offsetY };
    if (box !== this.cursor) {
      this.cursor = box;
      this.repaint();
    }
    this.canvas.style.cursor = box ? "pointer" : "";
    if (box) {
      showTooltip(clientX, clientY, box.describe());
    } else {
      hideTooltip();
    }
  }

  private moveTo(box: Box | undefined): void {
    if (!box) {
      return;
    }
    this.cursor = box;
    this.reveal(box.row, 0);
    this.element.scrollIntoView({ block: "nearest" });
    this.repaint();
    const frame = this.element.getBoundingClientRect();
    const lines = box.describe();
    showTooltip(
      frame.left + box.left * frame.width,
      frame.top + this.topOf(box.row) - this.element.scrollTop + 6,
      lines,
    );
    this.announcer.textContent = lines.join(". ");
  }

  /** The box that overlaps `from` most, in the nearest row above or below that has one. */
  private vertical(from: Box, step: number): Box | undefined {
    const overlap = (box: Box): number =>
      Math.min(box.left + box.width, from.left + from.width) - Math.max(box.left, from.left);
    return this.boxes
      .filter(
        (box) => (box.row - from.row) * step > 0 && (box.alone === true || from.alone === true || overlap(box) > 1e-9),
      )
      .sort((a, b) => (a.row - b.row) * step || overlap(b) - overlap(a))
      .at(0);
  }

  private horizontal(from: Box, step: number): Box | undefined {
    return this.boxes
      .filter((box) => box.row === from.row && (box.left - from.left) * step > 0)
      .sort((a, b) => (a.left - b.left) * step)
      .at(0);
  }

  private onKey(event: KeyboardEvent): void {
    const down = this.upwards ? -1 : 1;
    const moves: Partial<Record<string, (from: Box) => Box | undefined>> = {
      ArrowDown: (from) => this.vertical(from, down),
      ArrowUp: (from) => this.vertical(from, -down),
      ArrowRight: (from) => this.horizontal(from, 1),
      ArrowLeft: (from) => this.horizontal(from, -1),
    };
    const move = moves[event.key];
    if (move && !event.altKey) {
      event.preventDefault();
      this.moveTo(this.cursor ? move(this.cursor) : this.boxes.at(0));
    } else if (event.key === "Enter") {
      this.cursor?.activate();
    }
  }
}
