import type { Stats, Overview as Summary } from "../lib/results";
import "./overview/overview.css";
import { Data } from "../components/Data";
import { MemoryList } from "../components/MemoryList";
import { NoMemories } from "../components/NoMemories";
import { Page, Section } from "../components/Page";
import { bytes, count, number } from "../lib/format";
import { ROW_KEYS, useShortcuts } from "../lib/keys";
import { href, useNamespace } from "../lib/router";
import { useData } from "../lib/useData";
import { Breakdown } from "./overview/Breakdown";
import { Growth } from "./overview/Growth";

export function Overview() {
  const summary = useData<Summary>("/overview", { namespace: useNamespace() });
  useShortcuts(ROW_KEYS);
  return (
    <Page title="Overview">
      <Data of={summary}>{(data) => (data.latest.length ? <Filled {...data} /> : <NoMemories />)}</Data>
    </Page>
  );
}

function Filled({ stats, growth, latest, attention }: Summary) {
  return (
    <div class="overview">
      <Figures {...stats} />
      <Section title="Growth" aside="Live memories, by the day they were stored">
        <Growth points={growth} />
      </Section>
      <Section title="Needs attention">
        <Attention {...attention} />
      </Section>
      <Section title="Latest updates" aside={<a href={href("/browse")}>Browse all</a>}>
        <MemoryList cards={latest} />
      </Section>
      <div class="stack">
        <Breakdown title="By scope" filter="scope" counts={stats.by_scope} />
        <Breakdown title="By type" filter="document_type" counts={stats.by_document_type} />
        <Breakdown title="By department" filter="department" counts={stats.by_department} />
      </div>
    </div>
  );
}

function Figures(stats: Stats) {
  const figures = {
    Memories: number(stats.total_documents),
    "Document chunks": stats.total_chunks && number(stats.total_chunks),
    Content: bytes(stats.total_content_bytes),
    "Whole store": stats.database_size_bytes && bytes(stats.database_size_bytes),
    Expired: number(stats.expired_count),
    "Waiting to be indexed": stats.waiting_for_embedding && number(stats.waiting_for_embedding),
  };
  return (
    <dl class="overview-figures">
      {Object.entries(figures)
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

function Attention({ conflicts, cases, stale, gaps }: Summary["attention"]) {
  const items = [
    { total: conflicts, name: count(conflicts, "conflict"), why: "Two memories disagree" },
    { total: cases, name: count(cases, "merge or clash", "merges and clashes"), why: "Two texts wait for a verdict" },
    { total: stale, name: count(stale, "stale memory", "stale memories"), why: "A source has changed" },
    { total: gaps, name: count(gaps, "knowledge gap"), why: "Searches keep finding nothing" },
  ].filter((item) => item.total);
  return (
    <ul class="list overview-attention">
      {items.map(({ name, why }) => (
        <li key={why}>
          <a href={href("/review")}>
            <strong>{name}</strong>
            <span class="meta">{why}</span>
          </a>
        </li>
      ))}
      {!items.length && <li class="muted">No conflicts, stale memories or knowledge gaps.</li>}
    </ul>
  );
}
