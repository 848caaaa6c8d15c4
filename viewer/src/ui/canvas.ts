import { token } from "./theme";

/** Clears the canvas and sizes it for the screen's pixels. Drawing is then in CSS pixels. */
export function beginPainting(canvas: HTMLCanvasElement): CanvasRenderingContext2D {
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  const pen = canvas.getContext("2d");
  if (!pen) {
    throw new Error("this browser cannot draw on a canvas");
  }
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `11px ${token("sans")}`;
  pen.textBaseline = "middle";
  return pen;
}

/** Returns a function that asks for one repaint before the next frame. A change of size asks too. */
export function repainter(element: HTMLElement, paint: () => void): () => void {
  let asked = false;
  new ResizeObserver(paint).observe(element);
  return () => {
    if (!asked) {
      asked = true;
      requestAnimationFrame(() => {
        asked = false;
        paint();
      });
    }
  };
}

export interface Tick {
  /** From 0 to 1 along the axis. */
  at: number;
  label: string;
}

export function paintAxis(
  pen: CanvasRenderingContext2D,
  ticks: Tick[],
  left: number,
  width: number,
  top: number,
): void {
  for (const { at, label } of ticks) {
    const x = Math.round(left + at * width);
    pen.fillStyle = token("line-strong");
    pen.fillRect(x, top, 1, 14);
    if (x + 4 + pen.measureText(label).width < left + width) {
      pen.fillStyle = token("muted");
      pen.fillText(label, x + 4, top + 9);
    }
  }
}
