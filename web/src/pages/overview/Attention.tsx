import { useContext } from "preact/hooks";
import { Data } from "../../components/Data";
import { count } from "../../lib/format";
import { InboxContext } from "../../lib/inbox";
import type { SettledCase } from "../../lib/results";
import { href } from "../../lib/router";

const KINDS: Record<SettledCase["kind"], [one: string, many: string, why: string]> = {
  conflict: ["conflict", "conflicts", "Two memories disagree"],
  code_changed: ["note on changed code", "notes on changed code", "A file that it names has changed"],
  stale: ["stale memory", "stale memories", "A source has changed"],
  near_duplicate: ["near-duplicate", "near-duplicates", "Two memories say much the same"],
  vault_clash: ["vault clash", "vault clashes", "It was edited in two places"],
  forgotten_and_edited: [
    "forgotten but edited note",
    "forgotten but edited notes",
    "One person forgot what another edited",
  ],
  earlier_merge: ["earlier merge", "earlier merges", "Two different texts were merged"],
  proposed: ["proposed note", "proposed notes", "It waits to be accepted"],
  unused: ["unused note", "unused notes", "It is old, unimportant and unread"],
  learned: ["newly learned note", "newly learned notes", "It was taken from a session"],
};

export function Attention({ gaps }: { gaps: number }) {
  return (
    <Data of={useContext(InboxContext)}>
      {({ total, counts }) => (
        <ul class="list overview-attention">
          {Object.entries(KINDS).map(([kind, [one, many, why]]) => {
            const waiting = counts[kind];
            return waiting ? <Item key={kind} name={count(waiting, one, many)} why={why} /> : null;
          })}
          {gaps > 0 && <Item name={count(gaps, "knowledge gap")} why="Searches keep finding nothing" />}
          {!total && !gaps && <li class="muted">Nothing waits for you.</li>}
        </ul>
      )}
    </Data>
  );
}

function Item({ name, why }: { name: string; why: string }) {
  return (
    <li>
      <a href={href("/review")}>
        <strong>{name}</strong>
        <span class="meta">{why}</span>
      </a>
    </li>
  );
}
