import type { Stats, Overview as Summary } from "../lib/results";
import "./overview/overview.css";
import { useEffect } from "preact/hooks";
import { Data } from "../components/Data";
import { MemoryList } from "../components/MemoryList";
import { NoMemories } from "../components/NoMemories";
import { Page, Section } from "../components/Page";
import { read, refresh } from "../lib/api";
import { bytes, number } from "../lib/format";
import { ROW_KEYS, useShortcuts } from "../lib/keys";
import { href, useNamespace } from "../lib/router";
import { useData } from "../lib/useData";
import { Attention } from "./overview/Attention";
import { Breakdown } from "./overview/Breakdown";
import { Growth } from "./overview/Growth";

const LOOK_AGAIN_MILLIS = 3000;

export function Overview() {
  const namespace = useNamespace();
  const time_zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const summary = useData<Summary>("/overview", { namespace, time_zone });
  useFirstNote(namespace, summary.data?.latest.length === 0 && !summary.error);
  useShortcuts(ROW_KEYS);
  return (
    <Page title="Overview">
      <Data of={summary}>{(data) => (data.latest.length ? <Filled {...data} /> : <NoMemories />)}</Data>
    </Page>
  );
}

/** Someone who sees the empty page goes to store a note, and expects to see it here. */
function useFirstNote(namespace: string | undefined, isAwaited: boolean): void {
  useEffect(() => {
    if (!isAwaited) return;
    // After a failure too the page is read again, so that it says what is wrong.
    const look = () =>
      read<{ total: number }>("/memories", { namespace, limit: 1 }).then(({ total }) => total && refresh(), refresh);
    const timer = setInterval(() => document.hidden || look(), LOOK_AGAIN_MILLIS);
    return () => clearInterval(timer);
  }, [namespace, isAwaited]);
}

function Filled({ stats, growth, latest, attention }: Summary) {
  return (
    <div class="overview">
      <Figures {...stats} />
      <Section title="Growth" aside="Live memories, by the day they were stored">
        <Growth points={growth} />
      </Section>
      <Section title="Needs attention">
        <Attention gaps={attention.gaps} />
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
