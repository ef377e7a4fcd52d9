import type { GraphData } from "../lib/results";
import "./graph/graph.css";
import { useEffect, useState } from "preact/hooks";
import { Data } from "../components/Data";
import { NoMemories } from "../components/NoMemories";
import { Page } from "../components/Page";
import { QueryField } from "../components/QueryField";
import { Select } from "../components/Select";
import { count, number } from "../lib/format";
import { setParams, useParams } from "../lib/router";
import { useData } from "../lib/useData";
import { Canvas } from "./graph/Canvas";
import { Matches, Neighbours, Themes } from "./graph/Lists";

const LIMITS = ["50", "100", "200", "500"];

/** Kept outside the page, so that Back finds the same graph. */
let last: { around?: string } | undefined;

export function Graph() {
  const { namespace, limit = "200", note, q = "" } = useParams();
  // A note that the graph has no room for is brought in, with its neighbours.
  const [around, setAround] = useState(last?.around);
  const graph = useData<GraphData>("/graph", { namespace, limit, around });
  useEffect(() => {
    if (note && graph.data && !graph.data.nodes.some((node) => node.id === note)) setAround(note);
  }, [note, graph.data]);
  last = { around };
  const actions = (
    <>
      <span class="muted">At most</span>
      <Select label="At most" value={limit} options={LIMITS} onChange={(chosen) => setParams({ limit: chosen })} />
    </>
  );
  return (
    <Page title="Graph" lead={graph.data?.total ? summary(graph.data) : "How memories are linked."} actions={actions}>
      <Data of={graph}>
        {(data) =>
          data.nodes.length ? (
            <>
              <div class="explorer">
                <Canvas data={data} chosen={note} onChoose={(id) => setParams({ note: id }, { replace: true })} />
                <aside class="stack" aria-label="Lists">
                  <QueryField query={q} label="Find a note" isFocused={false} />
                  {q.trim() ? <Matches query={q} /> : note ? <Neighbours id={note} /> : <Themes data={data} />}
                </aside>
              </div>
              <div class="legend row meta">
                <span>A colour is a theme, and larger is more important.</span>
                <span class="hint">
                  Drag to move, scroll to zoom, double-click to open. Or use <kbd>j</kbd>, the arrows and{" "}
                  <kbd>Enter</kbd>.
                </span>
              </div>
            </>
          ) : (
            <NoMemories />
          )
        }
      </Data>
    </Page>
  );
}

function summary({ nodes, edges, total, total_edges }: GraphData): string {
  const all = count(total, "memory", "memories");
  const shown = nodes.length < total ? `The ${number(nodes.length)} most important of ${all}` : all;
  const drawn = edges.length < total_edges ? ` The ${number(edges.length)} strongest are drawn.` : "";
  return `${shown}, with ${count(total_edges, "link")} between them.${drawn}`;
}
