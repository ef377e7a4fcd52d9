import { useState } from "preact/hooks";
import { confirm } from "../../components/Confirm";
import { Notice } from "../../components/Notice";
import { type ApiError, change, memoryPath } from "../../lib/api";
import type { MemoryRecord } from "../../lib/results";
import { toast } from "../../lib/toasts";
import { ContentField } from "./ContentField";
import { Diff } from "./Diff";
import { changesIn, type Draft, discardDraft, type Fields, isChanged, reviseDraft } from "./drafts";

export function Editor({ memory, draft }: { memory: MemoryRecord; draft: Draft }) {
  const [failure, setFailure] = useState<ApiError>();
  const [isSaving, setSaving] = useState(false);
  // Saving replaces someone else's edit only after a save has been refused, and that edit shown.
  const [wasRefused, setRefused] = useState(false);
  const isOvertaken = wasRefused && memory.version > draft.base.version;

  function close() {
    discardDraft(memory.id);
    requestAnimationFrame(() => document.getElementById("edit")?.focus());
  }

  async function save(event: Event) {
    event.preventDefault();
    if (isSaving) return;
    if (!isChanged(draft)) return close();
    const expected_version = isOvertaken ? memory.version : draft.base.version;
    setSaving(true);
    setFailure(undefined);
    try {
      await change("PATCH", `/api${memoryPath(memory.id)}`, { ...changesIn(draft), expected_version });
      close();
      toast("Saved.");
    } catch (caught) {
      const error = caught as ApiError;
      if (error.status === 409) setRefused(true);
      setFailure(error);
      setSaving(false);
    }
  }

  async function cancel() {
    const question = { title: "Discard your changes?", body: "They have not been saved.", action: "Discard" };
    if (!isChanged(draft) || (await confirm(question))) close();
  }

  function onKeyDown(event: KeyboardEvent & { currentTarget: HTMLFormElement }) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.currentTarget.requestSubmit();
  }

  const bound = (name: keyof Fields) => ({
    value: draft[name],
    readOnly: isSaving,
    onInput: (event: { currentTarget: { value: string } }) =>
      reviseDraft(memory.id, { [name]: event.currentTarget.value }),
  });

  return (
    <form class="stack editor" aria-label="Edit the memory" onSubmit={save} onKeyDown={onKeyDown}>
      <label class="field">
        Title
        <input type="text" dir="auto" {...bound("title")} />
      </label>
      <ContentField parts={draft.parts} isReadOnly={isSaving} onChange={(parts) => reviseDraft(memory.id, { parts })} />
      <div class="row">
        <label class="field">
          Tags
          <input type="text" dir="auto" placeholder="Separated by commas" {...bound("tags")} />
        </label>
        <label class="field">
          Expires
          <input type="date" max="9999-12-31" {...bound("expiry")} />
        </label>
      </div>
      {failure && (
        <Notice tone="bad">
          Not saved. {failure.status === 409 ? "Someone else has edited this memory." : failure.message} What you typed
          is kept.
        </Notice>
      )}
      {isOvertaken && <TheirEdit before={draft.base} after={memory} />}
      <div class="row">
        <button type="submit" class="primary" aria-busy={isSaving}>
          {isSaving ? "Saving…" : isOvertaken ? "Save over their edit" : "Save"}
        </button>
        <button type="button" onClick={cancel}>
          Cancel
        </button>
        <span class="meta">Markdown. Ctrl+Enter saves.</span>
      </div>
    </form>
  );
}

function TheirEdit({ before, after }: { before: MemoryRecord; after: MemoryRecord }) {
  return (
    <div class="section">
      <strong>Their edit</strong>
      <Diff id={after.id} from={before.version} to={after.version} />
    </div>
  );
}
