import type { ComponentChildren } from "preact";
import { Badge, ScopeLabel, Tags, Time } from "../../components/Badges";
import { PlainText } from "../../components/Markdown";
import { Meter } from "../../components/Meter";
import { day, number } from "../../lib/format";
import type { MemoryDetail } from "../../lib/results";
import { href } from "../../lib/router";

const CODE_TONES = { unchanged: "good", changed: "warn", gone: "bad" } as const;

export function Facts({ memory, card, code_status, code_files, branch }: MemoryDetail) {
  const time = (at: string | null) => at && <Time at={at} />;
  const files = code_files ?? memory.files;
  const facts: Record<string, ComponentChildren> = {
    Scope: <ScopeLabel scope={card.scope} />,
    Namespace: card.namespace,
    Type: card.document_type,
    Department: memory.department,
    Tags: memory.tags.length > 0 && <Tags tags={memory.tags} />,
    "Recall when": memory.recall_when?.join("; "),
    Code: code_status && <Badge tone={CODE_TONES[code_status]}>{code_status}</Badge>,
    Files: files?.map((file) => <code key={file}>{file}</code>),
    Branch: branch && `${branch}, not merged here`,
    Trigger: memory.trigger && <code>{memory.trigger}</code>,
    Hold: memory.hold && "Stops the first match",
    Graph: !memory.parent_id && <a href={href("/graph", { note: memory.id })}>Show its neighbours</a>,
    Importance: <Meter share={card.importance} />,
    Confidence: <Meter share={memory.confidence_score} />,
    Grounded: <Meter share={card.groundedness} />,
    Verification: [memory.verification_tier?.replace("_", " "), memory.verification_detail].filter(Boolean).join(": "),
    Volatility: memory.volatility,
    Access: memory.access_level,
    Origin: memory.provenance.replaceAll("_", " "),
    Source: memory.source,
    Author: memory.author,
    Agent: memory.agent_id,
    Stored: time(memory.created_at),
    Updated: time(card.updated_at),
    Expires: memory.expires_at && day(memory.expires_at),
    Retired: time(memory.valid_to),
    Reads: number(card.access_count),
    "Last read": time(memory.last_accessed_at),
    Id: <span class="id">{memory.id}</span>,
  };
  return (
    <section class="stack facts" aria-label="Details">
      <dl>
        {Object.entries(facts)
          .filter(([, value]) => value)
          .map(([name, value]) => (
            <div key={name}>
              <dt>{name}</dt>
              <dd dir="auto">{value}</dd>
            </div>
          ))}
      </dl>
      {memory.metadata && (
        <details>
          <summary>Metadata</summary>
          <PlainText label="Metadata" text={JSON.stringify(memory.metadata, null, 2)} />
        </details>
      )}
    </section>
  );
}
