import type { GraphData } from "../lib/results";
import "./graph/graph.css";
import { ScopeLabel } from "../components/Badges";
import { Data } from "../components/Data";
import { NoMemories } from "../components/NoMemories";
import { Page } from "../components/Page";
import { Select } from "../components/Select";
import { count, number } from "../lib/format";
import { setParams, useParams } from "../lib/router";
import { SCOPES } from "../lib/types";
import { useData } from "../lib/useData";
import { Canvas } from "./graph/Canvas";

const LIMITS = ["50", "100", "200", "500"];

export function Graph() {
  const { namespace, limit = "200" } = useParams();
  const graph = useData<GraphData>("/graph", { namespace, limit });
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
              <Canvas data={data} />
              <div class="legend row meta">
                {SCOPES.filter((scope) => data.nodes.some((node) => node.scope === scope)).map((scope) => (
                  <ScopeLabel key={scope} scope={scope} />
                ))}
                <span>Larger is more important.</span>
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

function summary({ nodes, edges, total }: GraphData): string {
  const all = count(total, "memory", "memories");
  const shown = nodes.length < total ? `The ${number(nodes.length)} most important of ${all}` : all;
  return `${shown}, with ${count(edges.length, "link")}.`;
}
