import { distance, type Node, type Point } from "./layout";
import type { Scene } from "./scene";

interface Handlers {
  select: (node: Node | undefined) => void;
  open: (node: Node) => void;
}

const DOUBLE_MILLIS = 500;

/** Mouse, pen and touch: drag a node or the background, pinch or scroll to zoom, tap once or twice. */
export function listen(canvas: HTMLCanvasElement, scene: Scene, { select, open }: Handlers, signal: AbortSignal): void {
  const pointers = new Map<number, Point>();
  let press: { at: Point; node?: Node; hasMoved: boolean } | undefined;
  let lastTap: { node?: Node; time: number } | undefined;

  const on = <K extends keyof HTMLElementEventMap>(type: K, handler: (event: HTMLElementEventMap[K]) => void) =>
    canvas.addEventListener(type, handler, { signal, passive: false });
  const place = (event: MouseEvent): Point => ({ x: event.offsetX, y: event.offsetY });
  const reach = (event: PointerEvent) => (event.pointerType === "touch" ? 14 : 4);

  on("pointerdown", (event) => {
    if (event.button) return;
    const at = place(event);
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, at);
    press = pointers.size > 1 ? { at, hasMoved: true } : { at, node: scene.nodeAt(at, reach(event)), hasMoved: false };
  });

  on("pointermove", (event) => {
    const [at, before] = [place(event), pointers.get(event.pointerId)];
    if (!(before && press)) return scene.hover(scene.nodeAt(at, reach(event)));
    press.hasMoved ||= distance(at, press.at) > reach(event);
    if (!press.hasMoved) return;
    pointers.set(event.pointerId, at);
    const other = [...pointers.values()].find((point) => point !== at);
    if (other) scene.zoom(distance(at, other) / distance(before, other) || 1, other);
    else if (press.node) scene.drag(press.node, at);
    else scene.pan(at.x - before.x, at.y - before.y);
  });

  // A phone sends no `dblclick` to an element that handles its own touches.
  on("pointerup", (event) => {
    if (!pointers.has(event.pointerId) || !press || press.hasMoved) return;
    const { node } = press;
    if (node && node === lastTap?.node && event.timeStamp - lastTap.time < DOUBLE_MILLIS) open(node);
    else select(node);
    lastTap = { node, time: event.timeStamp };
  });

  for (const type of ["pointerup", "pointercancel"] as const) {
    on(type, (event) => {
      pointers.delete(event.pointerId);
      scene.drop();
    });
  }
  on("pointerleave", () => scene.hover(undefined));
  // Otherwise a tap would go on to click whatever it has just brought under the finger.
  on("touchend", (event) => event.cancelable && event.preventDefault());

  on("wheel", (event) => {
    event.preventDefault();
    // A pinch on a trackpad arrives as small steps with Ctrl.
    const pixels = event.deltaY * (event.deltaMode ? 25 : 1) * (event.ctrlKey ? 5 : 1);
    scene.zoom(2 ** (-Math.max(-200, Math.min(200, pixels)) / 400), place(event));
  });
}
