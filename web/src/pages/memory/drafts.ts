import { piecesOf } from "../../lib/pieces";
import type { MemoryRecord } from "../../lib/results";
import { Shared, useShared } from "../../lib/shared";

export interface Fields {
  title: string;
  tags: string;
  expiry: string;
}

export interface Draft extends Fields {
  /** The memory as it was when the editing began. */
  base: MemoryRecord;
  /** The content. A browser takes many seconds to lay out a very long text in one field. */
  parts: string[];
}

const LONGEST_PART = 20_000;

// Kept outside the page, so that a look at another page loses nothing.
const drafts = new Shared(new Map<string, Draft>());

addEventListener("beforeunload", (event) => {
  if ([...drafts.value.values()].some(isChanged)) event.preventDefault();
});

const fieldsOf = (memory: MemoryRecord): Fields => ({
  title: memory.title ?? "",
  tags: memory.tags.join(", "),
  expiry: memory.expires_at?.slice(0, 10) ?? "",
});

export const useDraft = (id: string): Draft | undefined => useShared(drafts).get(id);

export function startDraft(memory: MemoryRecord): void {
  if (drafts.value.has(memory.id)) return;
  const draft = { ...fieldsOf(memory), parts: piecesOf(memory.content, LONGEST_PART), base: memory };
  drafts.set(new Map(drafts.value).set(memory.id, draft));
}

export function reviseDraft(id: string, changes: Partial<Draft>): void {
  const draft = drafts.value.get(id);
  if (draft) drafts.set(new Map(drafts.value).set(id, { ...draft, ...changes }));
}

export function discardDraft(id: string): void {
  drafts.set(new Map([...drafts.value].filter(([other]) => other !== id)));
}

/** Only the fields that were changed, so that saving keeps what others did to the rest. */
export function changesIn(draft: Draft): object {
  const before = fieldsOf(draft.base);
  const content = draft.parts.join("");
  return {
    ...(draft.title !== before.title && { title: draft.title.trim() }),
    ...(content !== draft.base.content && { content }),
    ...(draft.tags !== before.tags && { tags: tagsIn(draft) }),
    ...(draft.expiry !== before.expiry && { expires_at: draft.expiry || null }),
  };
}

export const isChanged = (draft: Draft): boolean => Object.keys(changesIn(draft)).length > 0;

/** A tag that already held a comma stays whole. */
function tagsIn({ tags, base }: Draft): string[] {
  const whole = base.tags.filter((tag) => tag.includes(",") && tags.includes(tag));
  const rest = whole.reduce((text, tag) => text.replace(tag, ""), tags);
  return [...whole, ...rest.split(",").map((tag) => tag.trim())].filter(Boolean);
}
