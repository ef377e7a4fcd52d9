import { undoable } from "../../lib/actions";
import { ApiError, change } from "../../lib/api";
import { label } from "../../lib/format";
import type { FullCase, SettledCase, Verdict } from "../../lib/results";

const LONGEST_NAME = 50;
const GONE = "That case was settled elsewhere, or no longer applies. Nothing was changed.";

/** Give a verdict on the versions that were shown, and offer to undo it. */
export async function settle(one: FullCase, { keep, label: chosen }: Verdict): Promise<SettledCase> {
  const url = `/api/dashboard/cases/${encodeURIComponent(one.id)}/settle`;
  const settled = await change<SettledCase>("POST", url, { keep, seen: one.seen }).catch((error) => {
    throw error instanceof ApiError && error.status === 404 ? new ApiError(GONE, 404) : error;
  });
  const ids = one.proposal ? undefined : one.memories.map((memory) => memory.id);
  undoable(`Chose “${chosen}” for “${nameOf(one)}”.`, settled.action, ids);
  return settled;
}

function nameOf({ memories: [first], proposal }: FullCase): string {
  const name = label({ title: first?.title ?? null, opening: first?.content ?? proposal?.text ?? "" });
  return name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME).trimEnd()}…` : name;
}
