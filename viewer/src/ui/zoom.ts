import { el } from "./dom";

/** Asks for the part between two shares of the present width. They may lie outside 0 to 1. */
type Zoom = (from: number, to: number, gesture?: string) => void;

/** In pixels. A shorter drag is a click. */
const shortestDrag = 5;
const keyZooms: Partial<Record<string, [number, number]>> = {
  "+": [0.25, 0.75],
  "=": [0.25, 0.75],
  "-": [-0.5, 1.5],
  "[": [-0.25, 0.75],
  "]": [0.25, 1.25],
};

function followDrags(area: HTMLElement, shareAt: (event: MouseEvent) => number, width: () => number, zoom: Zoom): void {
  const band = el("div", { class: "band", hidden: "" });
  area.append(band);
  let anchor: number | undefined;
  const dragged = (event: MouseEvent, from: number): [number, number] => [
    Math.min(from, shareAt(event)),
    Math.max(from, shareAt(event)),
  ];
  area.addEventListener("pointerdown", (event) => {
    anchor = event.button === 0 && event.target instanceof HTMLCanvasElement ? shareAt(event) : undefined;
  });
  area.addEventListener("pointermove", (event) => {
    if (anchor === undefined || event.buttons !== 1) {
      return;
    }
    const [from, to] = dragged(event, anchor);
    if (!band.hidden || (to - from) * width() >= shortestDrag) {
      // This also keeps the click at the drag's end from the box under it.
      area.setPointerCapture(event.pointerId);
      band.hidden = false;
      band.style.left = `${from * width()}px`;
      band.style.width = `${(to - from) * width()}px`;
    }
  });
  const end = (event: PointerEvent): void => {
    if (anchor !== undefined && !band.hidden && event.type === "pointerup") {
      zoom(...dragged(event, anchor));
    }
    anchor = undefined;
    band.hidden = true;
  };
  area.addEventListener("pointerup", end);
  area.addEventListener("pointercancel", end);
}

/** Lets a drag, the wheel and keys zoom a picture that starts at the area's left edge and is `width` pixels wide. */
export function makeZoomable(area: HTMLElement, width: () => number, zoom: Zoom): void {
  const shareAt = ({ clientX }: MouseEvent): number =>
    Math.max(0, Math.min(1, (clientX - area.getBoundingClientRect().left) / width()));
  followDrags(area, shareAt, width, zoom);
  const onWheel = (event: WheelEvent): void => {
    event.preventDefault();
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    const [x, y] = [event.deltaX * unit, event.deltaY * unit];
    if (event.shiftKey) {
      (event.target as Element).closest(".boxes")?.scrollBy(0, x + y);
    } else if (Math.abs(x) > Math.abs(y)) {
      zoom(x / width(), 1 + x / width(), "zoom");
    } else {
      const [at, scale] = [shareAt(event), 2 ** (y / 300)];
      zoom(at - at * scale, at + (1 - at) * scale, "zoom");
    }
  };
  area.addEventListener("wheel", onWheel, { passive: false });
  area.addEventListener("keydown", (event) => {
    const part = keyZooms[event.key];
    if (part && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      zoom(...part, "zoom");
    }
  });
}
