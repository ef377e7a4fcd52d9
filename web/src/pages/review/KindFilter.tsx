import { number } from "../../lib/format";
import type { CasePage } from "../../lib/results";
import { href } from "../../lib/router";
import { KIND_NAMES } from "./kinds";

export function KindFilter({ counts, chosen }: { counts: CasePage["counts"]; chosen?: string }) {
  const kinds = Object.entries(KIND_NAMES)
    .map(([kind, [, name]]) => ({ kind, name, total: counts[kind] ?? 0 }))
    .filter(({ kind, total }) => total || kind === chosen);
  if (!kinds.length) return null;
  const all = { kind: undefined, name: "All", total: kinds.reduce((sum, { total }) => sum + total, 0) };
  return (
    <nav class="row kinds" aria-label="Kinds of case">
      {[all, ...kinds].map(({ kind, name, total }) => (
        <a key={name} class="button" href={href("/review", { kind })} aria-current={kind === chosen}>
          {name} <span class="muted">{number(total)}</span>
        </a>
      ))}
    </nav>
  );
}
