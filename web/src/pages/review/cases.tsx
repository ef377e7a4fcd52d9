import type { ComponentChildren } from "preact";
import { forget, restore } from "../../lib/actions";
import { act } from "../../lib/api";
import { memoryHref, navigate } from "../../lib/router";
import { toast } from "../../lib/toasts";
import type { Card } from "../../lib/types";
import { Side, Sides } from "./Sides";

export interface Pair {
  earlier: Card;
  later: Card;
  description?: string;
}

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

export function pairCase({ earlier, later, description }: Pair): Case {
  const settle = (keep: "new" | "old" | "both") => async () => {
    const { retired } = await act<{ retired: string | null }>(later.id, "settle", { earlier_id: earlier.id, keep });
    if (retired) toast(`Kept the ${keep} memory, and retired the other.`, { undo: () => restore(retired) });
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
  const confirm = () => act(card.id, "confirm").then(() => toast("Marked as still true."));
  return {
    id: `stale ${card.id}`,
    memories: [card.id],
    body: <Side card={card} />,
    verdicts: [
      { key: "s", label: "Still true", run: confirm },
      { key: "e", label: "Edit", run: () => navigate(memoryHref(card.id, { edit: 1 })) },
      { key: "f", label: "Forget", retires: card.id, run: () => forget(card.id) },
    ],
  };
}
