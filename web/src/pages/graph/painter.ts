import type { Layout, Node, Point } from "./layout";

/** A point of the layout appears at its place times `scale`, plus `x` and `y`. */
export interface View extends Point {
  scale: number;
}

export const onScreen = (view: View, { x, y }: Point): Point => ({
  x: x * view.scale + view.x,
  y: y * view.scale + view.y,
});

/** Nodes grow more slowly than distances, so zooming in makes room. */
export const radiusOf = (view: View, node: Node): number => node.radius * Math.sqrt(view.scale);

/** The golden angle keeps the hues of the first themes far apart. */
export const themeColour = (theme: number | null): string =>
  theme === null ? "#8a909c" : `hsl(${(235 + theme * 137.5) % 360} 55% 55%)`;

const LABEL_LENGTH = 24;
const LABEL_HEIGHT = 26;
const PIXELS_PER_LABEL = 32_000;
const FADED = 0.22;

/** A function that draws the graph in the page's present colours. With a `focus`, all but its neighbours fade. */
export function painter(canvas: HTMLCanvasElement, { nodes, links }: Layout) {
  const pen = canvas.getContext("2d") as CanvasRenderingContext2D;
  const style = getComputedStyle(canvas);
  const colour = (name: string) => style.getPropertyValue(`--${name}`);
  const widths = new Map<string, number>();

  function lines(view: View, some: Layout["links"], stroke: string, width: number) {
    pen.beginPath();
    for (const link of some) {
      const [from, to] = [onScreen(view, link.source), onScreen(view, link.target)];
      pen.moveTo(from.x, from.y);
      pen.lineTo(to.x, to.y);
    }
    pen.strokeStyle = colour(stroke);
    pen.lineWidth = width;
    pen.stroke();
  }

  function circle(view: View, node: Node, margin = 0) {
    const { x, y } = onScreen(view, node);
    pen.beginPath();
    pen.arc(x, y, radiusOf(view, node) + margin, 0, 2 * Math.PI);
  }

  /** Name the first of `some` that are in sight and have room. */
  function labels(view: View, some: Node[], width: number, height: number) {
    const taken: (Point & { half: number })[] = [];
    pen.font = `11px ${style.fontFamily}`;
    pen.textAlign = "center";
    pen.lineJoin = "round";
    pen.lineWidth = 3;
    pen.strokeStyle = colour("surface");
    pen.fillStyle = colour("text");
    for (const node of some) {
      const letters = [...node.label];
      const text = letters.length > LABEL_LENGTH ? `${letters.slice(0, LABEL_LENGTH).join("").trim()}…` : node.label;
      const half = widths.get(text) ?? pen.measureText(text).width / 2 + 6;
      widths.set(text, half);
      const centre = onScreen(view, node);
      if (centre.x < 0 || centre.x > width || centre.y < 0 || centre.y > height) continue;
      const [x, y] = [Math.min(Math.max(centre.x, half), width - half), centre.y + radiusOf(view, node) + 13];
      if (taken.some((one) => Math.abs(one.x - x) < one.half + half && Math.abs(one.y - y) < LABEL_HEIGHT)) continue;
      pen.strokeText(text, x, y);
      pen.fillText(text, x, y);
      if (taken.push({ x, y, half }) > (width * height) / PIXELS_PER_LABEL) break;
    }
  }

  return (view: View, focus: Node | undefined) => {
    const { clientWidth: width, clientHeight: height } = canvas;
    const [across, down] = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)];
    if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, width, height);

    // Lines of one device pixel are many times faster to draw than wider ones.
    pen.globalAlpha = focus ? 0.15 : 0.45;
    lines(view, links, "muted", 1 / devicePixelRatio);
    pen.globalAlpha = 1;
    const own = links.filter((link) => link.source === focus || link.target === focus);
    lines(view, own, "accent", 1.5);
    for (const node of nodes) {
      pen.fillStyle = themeColour(node.theme);
      pen.globalAlpha = !focus || node === focus || focus.neighbours.has(node) ? 1 : FADED;
      circle(view, node);
      pen.fill();
    }
    pen.globalAlpha = 1;
    if (focus) {
      circle(view, focus, 3);
      pen.stroke();
    }
    labels(view, focus ? [focus, ...focus.neighbours] : nodes, width, height);
  };
}
