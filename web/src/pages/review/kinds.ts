import type { FullCase } from "../../lib/results";

export type Kind = FullCase["kind"];

/** What one case of each kind is called, and what several are. */
export const KIND_NAMES: Record<Kind, [one: string, many: string]> = {
  conflict: ["Conflict", "Conflicts"],
  code_changed: ["Code has changed", "Changed code"],
  stale: ["Stale memory", "Stale memories"],
  vault_clash: ["Vault clash", "Vault clashes"],
  forgotten_and_edited: ["Forgotten and edited", "Forgotten and edited"],
  earlier_merge: ["Earlier merge", "Earlier merges"],
  near_duplicate: ["Near-duplicate", "Near-duplicates"],
  proposed: ["Proposed note", "Proposed"],
  unused: ["Never used", "Never used"],
  learned: ["Newly learned", "Newly learned"],
};

const KEYS: Partial<Record<string, string>> = {
  old: "o",
  new: "n",
  both: "b",
  exception: "x",
  kept: "l",
  merged: "m",
  live: "l",
  other: "o",
  none: "f",
};

/** The key for a verdict. One without a letter of its own has the number of its place. */
export function keyFor({ kind, verdicts }: FullCase, keep: string): string {
  const meansStillTrue = keep === "live" && (kind === "stale" || kind === "code_changed");
  return meansStillTrue ? "s" : (KEYS[keep] ?? String(verdicts.findIndex((one) => one.keep === keep) + 1));
}
