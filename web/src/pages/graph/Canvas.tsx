import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { ScopeLabel } from "../../components/Badges";
import { count, percent } from "../../lib/format";
import { useShortcuts } from "../../lib/keys";
import type { GraphData } from "../../lib/results";
import { memoryHref, navigate } from "../../lib/router";
import { useShared } from "../../lib/shared";
import { theme } from "../../lib/theme";
import { listen } from "./gestures";
import { type Node, type Point, towards } from "./layout";
import { Scene } from "./scene";

const ARROWS: Partial<Record<string, Point>> = {
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
};

const open = (node: Node) => navigate(memoryHref(node.id));

interface Props {
  data: GraphData;
  /** The id of the selected memory. */
  chosen?: string;
  onChoose: (id: string | undefined) => void;
}

export function Canvas({ data, chosen, onChoose }: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [scene, setScene] = useState<Scene>();
  const nodes = scene?.layout.nodes ?? [];
  const selected = nodes.find((node) => node.id === chosen);
  const select = (node: Node | undefined) => onChoose(node?.id);

  useLayoutEffect(() => {
    const element = canvas.current as HTMLCanvasElement;
    const [made, listeners] = [new Scene(element, data), new AbortController()];
    listen(element, made, { select, open }, listeners.signal);
    setScene(made);
    return () => {
      listeners.abort();
      made.close();
    };
  }, [data]);
  useLayoutEffect(() => scene?.select(selected), [scene, selected]);
  useEffect(() => scene?.redraw(), [scene, useShared(theme)]);

  function goTo(node: Node | undefined) {
    if (!node) return;
    select(node);
    scene?.follow(node);
    canvas.current?.focus();
  }
  const step = (by: number) => goTo(nodes[selected ? nodes.indexOf(selected) + by : 0]);

  function onKeyDown(event: KeyboardEvent) {
    if (event.altKey || event.metaKey || event.ctrlKey) return;
    const direction = ARROWS[event.key];
    if (direction) goTo(selected ? towards(nodes, selected, direction) : nodes[0]);
    else if (event.key === "Enter" && selected) open(selected);
    else if (event.key === "Escape") select(undefined);
    else return;
    event.preventDefault();
  }

  const zooms = [
    { keys: "+", label: "Zoom in", sign: "+", run: () => scene?.zoom(1.4), isRepeatable: true },
    { keys: "-", label: "Zoom out", sign: "−", run: () => scene?.zoom(1 / 1.4), isRepeatable: true },
    { keys: "0", label: "Fit the whole graph", sign: "Fit", run: () => scene?.follow("all") },
  ];
  useShortcuts([
    { keys: "j", label: "Next memory, by importance", run: () => step(1), isRepeatable: true },
    { keys: "k", label: "Previous memory", run: () => step(-1), isRepeatable: true },
    ...zooms,
  ]);

  return (
    <div class="graph">
      {/* biome-ignore lint/a11y/noInteractiveElementToNoninteractiveRole: this role lets a screen reader pass on the arrow keys */}
      <canvas
        ref={canvas}
        role="application"
        tabIndex={0}
        aria-label="Graph of memories. The arrow keys choose one, and Enter opens it."
        onKeyDown={onKeyDown}
      />
      <div class="zooms">
        {zooms.map(({ label, sign, run }) => (
          <button key={label} type="button" aria-label={label} title={label} onClick={run}>
            {sign}
          </button>
        ))}
      </div>
      <div role="status">
        {selected && (
          <div class="chosen panel">
            <a class="memory-link" dir="auto" href={memoryHref(selected.id)}>
              {selected.label}
            </a>
            <span class="row meta">
              <ScopeLabel scope={selected.scope} />
              <span>{percent(selected.importance)} importance</span>
              <span>{count(selected.links, "link")}</span>
            </span>
          </div>
        )}
      </div>
    </div>
  );
}
