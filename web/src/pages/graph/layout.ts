import { forceCollide, forceLink, forceManyBody, forceSimulation, forceX, forceY } from "d3-force";
import type { GraphData } from "../../lib/results";

export interface Point {
  x: number;
  y: number;
}

export type Node = GraphData["nodes"][number] &
  Point & {
    radius: number;
    neighbours: Set<Node>;
    /** Where it is held while it is dragged. */
    fx?: number | null;
    fy?: number | null;
  };

export type Layout = ReturnType<typeof layOut>;

/** A simulation that moves only when it is told to. `aspect` is the width over the height that it should fill. */
export function layOut(data: GraphData, aspect: number) {
  const nodes: Node[] = data.nodes.map((node) => ({
    ...node,
    // d3 gives a place to a node that has none.
    x: Number.NaN,
    y: Number.NaN,
    radius: 3 + 9 * node.importance ** 2,
    neighbours: new Set(),
  }));
  const links = data.edges.flatMap(([from, to, strength]) => {
    const [source, target] = [nodes[from], nodes[to]];
    return source && target ? [{ source, target, strength }] : [];
  });
  for (const { source, target } of links) {
    source.neighbours.add(target);
    target.neighbours.add(source);
  }
  const springs = forceLink<Node, (typeof links)[number]>(links).distance((link) => 80 - 50 * link.strength);
  // The first would start in the middle, where the labels of the most important would crowd each other out.
  const scattered = nodes.toSorted((one, other) => one.id.localeCompare(other.id));
  const simulation = forceSimulation(scattered)
    .force("links", springs)
    .force("apart", forceManyBody().strength(-70).theta(1.1))
    .force(
      "solid",
      forceCollide<Node>((node) => node.radius + 2),
    )
    .force("x", forceX().strength(0.06 / Math.sqrt(aspect)))
    .force("y", forceY().strength(0.06 * Math.sqrt(aspect)))
    .alphaDecay(0.035)
    .alphaMin(0.004)
    .stop();
  return { nodes, links, simulation };
}

export const distance = (one: Point, other: Point): number => Math.hypot(one.x - other.x, one.y - other.y);

/** The node that an arrow key leads to: near, and little to the side. */
export function towards(nodes: Node[], from: Node, direction: Point): Node | undefined {
  const cost = (node: Node) => {
    const [x, y] = [node.x - from.x, node.y - from.y];
    const ahead = x * direction.x + y * direction.y;
    return ahead > 0 ? ahead + 2 * Math.abs(x * direction.y - y * direction.x) : Number.POSITIVE_INFINITY;
  };
  return least(nodes, cost, Number.POSITIVE_INFINITY);
}

/** The node that costs least, if it costs less than `limit`. */
export function least(nodes: Node[], cost: (node: Node) => number, limit: number): Node | undefined {
  const costs = nodes.map(cost);
  const lowest = Math.min(...costs);
  return lowest < limit ? nodes[costs.indexOf(lowest)] : undefined;
}
