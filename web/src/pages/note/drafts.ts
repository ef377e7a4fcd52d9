import { dayOf, endOfDay } from "../../lib/format";
import { piecesOf } from "../../lib/pieces";
import type { MemoryRecord } from "../../lib/results";
import { useShared } from "../../lib/shared";
import { typedInTab } from "../../lib/typed";

/** A note as the form holds it. Lists have an entry on each line, and tags have commas between them. */
export const BLANK = {
  title: "",
  tags: "",
  expiry: "",
  recall_when: "",
  files: "",
  trigger: "",
  hold: false,
  pinned: false,
  muted: false,
  scope: "project",
  namespace: "",
  access_level: "internal",
  document_type: "",
  department: "",
  source: "",
  volatility: "",
  importance: "",
};

export type Fields = typeof BLANK;

export interface Draft {
  fields: Fields;
  /** The content. A browser takes many seconds to lay out a very long text in one field. */
  parts: string[];
  /** The note as it was when the editing began. A new one has the version 0. */
  base: { fields: Fields; content: string; tags: string[]; version: number };
}

export const NEW = "";
const LONGEST_PART = 20_000;

const drafts = typedInTab<Draft>("drafts");

export const useDraft = (id: string): Draft | undefined => useShared(drafts)[id];

export const setDraft = (id: string, draft: Draft | undefined): void => drafts.set({ ...drafts.value, [id]: draft });

export const blankDraft = (fields: Partial<Fields>): Draft => ({
  fields: { ...BLANK, ...fields },
  parts: [""],
  base: { fields: BLANK, content: "", tags: [], version: 0 },
});

export function startDraft(memory: MemoryRecord, muted: boolean): void {
  if (drafts.value[memory.id]) return;
  const fields: Fields = {
    title: memory.title ?? "",
    tags: memory.tags.join(", "),
    expiry: memory.expires_at ? dayOf(memory.expires_at) : "",
    recall_when: memory.recall_when?.join("\n") ?? "",
    files: memory.files?.join("\n") ?? "",
    trigger: memory.trigger ?? "",
    hold: memory.hold ?? false,
    pinned: memory.pinned ?? false,
    muted,
    scope: memory.scope,
    namespace: memory.namespace ?? "",
    access_level: memory.access_level,
    document_type: memory.document_type ?? "",
    department: memory.department ?? "",
    source: memory.source ?? "",
    volatility: memory.volatility,
    importance: memory.importance_score.toFixed(2),
  };
  const { content, tags, version } = memory;
  // A browser's field gives back every line with a plain ending.
  const parts = piecesOf(content.replaceAll("\r\n", "\n"), LONGEST_PART);
  setDraft(memory.id, { fields, parts, base: { fields, content, tags, version } });
}

const lines = (text: string): string[] => text.split("\n").flatMap((line) => line.trim() || []);

/** Only the fields that were changed, so that saving keeps what others did to the rest. */
export function changesIn({ fields, parts, base }: Draft): object {
  const changed = Object.entries(fields).filter(([name, value]) => value !== base.fields[name as keyof Fields]);
  const { tags, expiry, recall_when, files, importance, ...plain } = Object.fromEntries(changed) as Partial<Fields>;
  const text = parts.join("");
  const isRewritten = text !== base.content.replaceAll("\r\n", "\n");
  return {
    ...plain,
    ...(isRewritten && { content: base.content.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text }),
    ...(tags !== undefined && { tags: tagsIn(tags, base.tags) }),
    ...(expiry !== undefined && { expires_at: expiry && endOfDay(expiry) }),
    ...(recall_when !== undefined && { recall_when: lines(recall_when) }),
    ...(files !== undefined && { files: lines(files) }),
    ...(importance && { importance_score: Number(importance) }),
  };
}

export const isChanged = (draft: Draft): boolean => Object.keys(changesIn(draft)).length > 0;

/** A tag that already held a comma stays whole. */
function tagsIn(typed: string, before: string[]): string[] {
  const whole = before.filter((tag) => tag.includes(",") && typed.includes(tag));
  const rest = whole.reduce((text, tag) => text.replace(tag, ""), typed);
  return [...whole, ...rest.split(",").map((tag) => tag.trim())].filter(Boolean);
}
