import type { GraphData } from "../../lib/results";
import { distance, type Layout, layOut, least, type Node, type Point } from "./layout";
import { onScreen, painter, radiusOf, type View } from "./painter";

const MARGIN = 36;
const HEAD_START_MILLIS = 60;

/** The last graph that was shown, so that coming back to it finds everything in its place. */
let left: { data: string; layout: Layout; view: View; followed: Node | "all" | undefined } | undefined;

/** The graph on a canvas. It draws only while something moves. */
export class Scene {
  readonly layout: Layout;
  private readonly paint: ReturnType<typeof painter>;
  private readonly resizes = new ResizeObserver(() => this.redraw());
  private view: View = { x: 0, y: 0, scale: 1 };
  /** Until the view is moved by hand, it follows the whole graph or one node. */
  private followed: Node | "all" | undefined = "all";
  private selected?: Node;
  private hovered?: Node;
  private frame = 0;
  private readonly data: string;

  constructor(
    private readonly canvas: HTMLCanvasElement,
    data: GraphData,
  ) {
    this.data = JSON.stringify([data.nodes.map((node) => [node.id, node.label, node.links, node.theme]), data.edges]);
    const same = left?.data === this.data ? left : undefined;
    this.layout = same?.layout ?? layOut(data, canvas.clientWidth / canvas.clientHeight || 1);
    if (same) [this.view, this.followed] = [same.view, same.followed];
    this.paint = painter(canvas, this.layout);
    // The first steps are the wildest, and are better not seen.
    const isStill = matchMedia("(prefers-reduced-motion: reduce)").matches;
    const until = performance.now() + HEAD_START_MILLIS;
    while (this.isMoving && (isStill || performance.now() < until)) this.layout.simulation.tick();
    this.resizes.observe(canvas);
  }

  close(): void {
    left = { data: this.data, layout: this.layout, view: this.view, followed: this.followed };
    this.resizes.disconnect();
    cancelAnimationFrame(this.frame);
  }

  redraw(): void {
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      if (this.isMoving) {
        this.layout.simulation.tick();
        this.redraw();
      }
      if (this.followed) this.view = this.followed === "all" ? this.fitted() : this.around(this.followed);
      this.paint(this.view, this.hovered ?? this.selected);
    });
  }

  /** The node at a point of the canvas, or within `reach` of it. */
  nodeAt(point: Point, reach: number): Node | undefined {
    const gap = (node: Node) => distance(onScreen(this.view, node), point) - radiusOf(this.view, node);
    return least(this.layout.nodes, gap, reach);
  }

  select(node: Node | undefined): void {
    this.selected = node;
    if (node && this.followed !== "all" && !this.isInSight(node)) this.followed = node;
    this.hover(undefined);
    this.redraw();
  }

  hover(node: Node | undefined): void {
    if (node !== this.hovered) this.redraw();
    this.hovered = node;
    this.canvas.style.cursor = node ? "pointer" : "";
  }

  follow(what: Node | "all" | undefined): void {
    this.followed = what;
    this.redraw();
  }

  pan(x: number, y: number): void {
    this.view = { x: this.view.x + x, y: this.view.y + y, scale: this.view.scale };
    this.follow(undefined);
  }

  zoom(factor: number, at: Point = this.middle): void {
    const scale = Math.min(8, Math.max(0.1, this.view.scale * factor));
    const fixed = this.inLayout(at);
    this.view = { x: at.x - fixed.x * scale, y: at.y - fixed.y * scale, scale };
    this.follow(undefined);
  }

  drag(node: Node, to: Point): void {
    const { simulation } = this.layout;
    ({ x: node.fx, y: node.fy } = this.inLayout(to));
    simulation.alphaTarget(0.15).alpha(Math.max(0.05, simulation.alpha()));
    this.follow(undefined);
  }

  /** A node that was dragged stays where it was put. */
  drop(): void {
    this.layout.simulation.alphaTarget(0);
  }

  private isInSight(node: Node): boolean {
    const { x, y } = onScreen(this.view, node);
    return x > 0 && y > 0 && x < this.canvas.clientWidth && y < this.canvas.clientHeight;
  }

  private get isMoving(): boolean {
    return this.layout.simulation.alpha() > this.layout.simulation.alphaMin();
  }

  private get middle(): Point {
    return { x: this.canvas.clientWidth / 2, y: this.canvas.clientHeight / 2 };
  }

  private inLayout({ x, y }: Point): Point {
    return { x: (x - this.view.x) / this.view.scale, y: (y - this.view.y) / this.view.scale };
  }

  private around({ x, y }: Point, scale = this.view.scale): View {
    return { x: this.middle.x - x * scale, y: this.middle.y - y * scale, scale };
  }

  private fitted(): View {
    const centre = { x: 0, y: 0 };
    let scale = 1.6;
    for (const axis of ["x", "y"] as const) {
      const places = this.layout.nodes.map((node) => node[axis]);
      const [low, high] = [Math.min(...places), Math.max(...places)];
      centre[axis] = (low + high) / 2;
      scale = Math.min(scale, (2 * Math.max(1, this.middle[axis] - MARGIN)) / (high - low));
    }
    return this.around(centre, scale);
  }
}
