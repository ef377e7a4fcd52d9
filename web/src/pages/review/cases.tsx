import type { ComponentChildren } from "preact";
import { FieldChanges } from "../../components/FieldChanges";
import { forget, markStillTrue, restore } from "../../lib/actions";
import { act, change } from "../../lib/api";
import type { Card, CardPair, CaseWithCards } from "../../lib/results";
import { memoryHref, navigate } from "../../lib/router";
import { toast } from "../../lib/toasts";
import { Side, Sides } from "./Sides";

export interface Verdict {
  key: string;
  label: string;
  /** The memory that it retires, which closes that memory's other cases too. */
  retires?: string;
  run: () => unknown;
}

/** Something to decide. */
export interface Case {
  id: string;
  memories: string[];
  body: ComponentChildren;
  reason?: string;
  verdicts: Verdict[];
}

export function pairCase({ earlier, later, description }: CardPair): Case {
  const settle = (keep: "new" | "old" | "both") => async () => {
    const verdict = { keep, earlier_id: earlier.id, earlier_version: earlier.version, expected_version: later.version };
    const { retired } = await act<{ retired: string | null }>(later.id, "settle", verdict);
    if (retired)
      toast(`Kept the ${keep} memory, and retired the other.`, {
        undo: () => restore(keep === "new" ? earlier : later),
      });
    else toast("Kept both.");
  };
  return {
    id: `${earlier.id} ${later.id}`,
    memories: [earlier.id, later.id],
    body: <Sides earlier={earlier} later={later} />,
    reason: description,
    verdicts: [
      { key: "o", label: "Keep the old", retires: later.id, run: settle("old") },
      { key: "n", label: "Keep the new", retires: earlier.id, run: settle("new") },
      { key: "b", label: "Both are true", run: settle("both") },
    ],
  };
}

export function staleCase(card: Card): Case {
  return {
    id: `stale ${card.id}`,
    memories: [card.id],
    body: <Side card={card} />,
    verdicts: [
      { key: "s", label: "Still true", run: () => markStillTrue(card) },
      { key: "e", label: "Edit", run: () => navigate(memoryHref(card.id, { edit: 1 })) },
      { key: "f", label: "Forget", retires: card.id, run: () => forget(card) },
    ],
  };
}

export function recordedCase({ id, kind, description, sides: [first, second], seen, fields }: CaseWithCards): Case {
  if (!first) throw new Error(`The case ${id} came without its memory.`);
  const verdict = (key: string, label: string, keep: string, retires?: string): Verdict => ({
    key,
    label,
    retires,
    run: async () => {
      const url = `/api/dashboard/cases/${id}/settle`;
      const { retired } = await change<{ retired: string | null }>("POST", url, { keep, seen });
      if (retired) toast("Settled, and one memory retired.", { undo: () => restore(first) });
      else toast("Settled.");
    },
  });
  const verdicts: Partial<Record<typeof kind, Verdict[]>> = {
    earlier_merge: [
      verdict("l", "Leave it merged", "kept"),
      verdict("m", "Keep only the merged", "merged", first.id),
      verdict("b", "Bring it back", "both"),
    ],
    vault_clash: [verdict("l", "Keep the live", "live"), verdict("o", "Take the other", "other")],
    forgotten_and_edited: [verdict("l", "Keep the correction", "live"), verdict("f", "Forget", "none", first.id)],
  };
  const names = kind === "earlier_merge" ? ["Kept", "Merged away"] : ["Live", "Other"];
  const body = (
    <>
      {second ? <Sides earlier={first} later={second} names={names} /> : <Side card={first} />}
      <FieldChanges changes={fields ?? {}} />
    </>
  );
  return { id, memories: [first.id], body, reason: description, verdicts: verdicts[kind] ?? [] };
}
