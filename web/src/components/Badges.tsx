import type { ComponentChildren } from "preact";
import { ago } from "../lib/format";
import type { Card } from "../lib/results";
import { href } from "../lib/router";
import type { Scope } from "../lib/types";

export type Tone = "good" | "warn" | "bad";

export function Badge({ tone, title, children }: { tone?: Tone; title?: string; children: ComponentChildren }) {
  return (
    <span class={`badge ${tone ?? ""}`} title={title}>
      {children}
    </span>
  );
}

export function ScopeLabel({ scope, namespace }: { scope: Scope; namespace?: string | null }) {
  return (
    <span class="scope" title={namespace ? `${scope}: ${namespace}` : undefined}>
      <i style={{ background: `var(--scope-${scope})` }} />
      {scope}
      {namespace && <bdi class="clip">{namespace}</bdi>}
    </span>
  );
}

/** Whatever keeps a memory from being plainly current. */
export function StateBadges({ card }: { card: Card }) {
  return (
    <>
      {card.state !== "live" && <Badge tone="bad">{card.state}</Badge>}
      {card.expires_at && Date.parse(card.expires_at) <= Date.now() && <Badge tone="warn">expired</Badge>}
      {card.is_stale && <Badge tone="warn">stale</Badge>}
      {card.is_pinned && <Badge tone="good">pinned</Badge>}
      {card.is_muted && <Badge>muted</Badge>}
    </>
  );
}

export function Tags({ tags, most = tags.length }: { tags: string[]; most?: number }) {
  return (
    <span class="tags">
      {tags.slice(0, most).map((tag) => (
        <a key={tag} class="tag clip" dir="auto" title={tag} href={href("/browse", { tag })}>
          {tag}
        </a>
      ))}
      {tags.length > most && <span class="muted">+{tags.length - most}</span>}
    </span>
  );
}

export function Time({ at }: { at: string }) {
  return (
    <time dateTime={at} title={new Date(at).toLocaleString()}>
      {ago(at)}
    </time>
  );
}
