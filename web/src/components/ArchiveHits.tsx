import { change } from "../lib/api";
import type { ArchiveHit } from "../lib/results";
import { href } from "../lib/router";
import { toast } from "../lib/toasts";
import { useAction } from "../lib/useAction";
import { Badge, Time } from "./Badges";

/** Past sessions and commits. Their text is untrusted, so it is never read as Markdown. */
export function ArchiveHits({ hits }: { hits: ArchiveHit[] }) {
  if (!hits.length) return null;
  return (
    <ol class="list hits" aria-label="Results">
      {hits.map((hit) => (
        <li key={hit.id}>
          <a class="memory-link" dir="auto" href={href("/archive", { item: hit.id })} data-row>
            {hit.title}
          </a>
          <span class="row">
            <Badge tone={hit.confidence_level === "high" ? "good" : undefined}>{hit.confidence_level} confidence</Badge>
            <KeepAsNote id={hit.id} />
          </span>
          {hit.snippet !== hit.title && <p dir="auto">{hit.snippet}</p>}
          <div class="row meta">
            <bdi title={hit.commit ?? hit.session_id}>
              {hit.commit ? `commit ${hit.commit.slice(0, 12)}` : `${hit.agent} session`}
            </bdi>
            {hit.namespace && <bdi>{hit.namespace}</bdi>}
            <Time at={hit.created_at} />
            {hit.files.length > 0 && <bdi class="clip">{hit.files.join(", ")}</bdi>}
          </div>
        </li>
      ))}
    </ol>
  );
}

export function KeepAsNote({ id }: { id: string }) {
  const [run, isBusy] = useAction();
  async function keep() {
    await change("POST", `/api/dashboard/archive/${encodeURIComponent(id)}/keep`, {});
    toast("Kept as a note.");
  }
  return (
    <button type="button" disabled={isBusy} onClick={() => run(keep)}>
      Keep as a note
    </button>
  );
}
