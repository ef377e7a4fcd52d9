import "./note.css";
import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import { confirm } from "../../components/Confirm";
import { Notice } from "../../components/Notice";
import type { ApiError } from "../../lib/api";
import { noteAction } from "../../lib/repeats";
import { ContentField } from "./ContentField";
import { type Draft, type Fields, isChanged } from "./drafts";
import { MainFields, MoreFields } from "./NoteFields";

interface Props {
  label: string;
  draft: Draft;
  saveLabel?: string;
  onChange: (draft: Draft) => void;
  onSave: (isByKey: boolean) => Promise<unknown>;
  onClose: () => void;
  children?: ComponentChildren;
}

/** The form for a new note and for an edit. */
export function NoteForm({ label, draft, saveLabel = "Save", onChange, onSave, onClose, children }: Props) {
  const [failure, setFailure] = useState<ApiError>();
  const [isSaving, setSaving] = useState(false);
  const saving = useRef(false);
  const set = (changes: Partial<Fields>) => onChange({ ...draft, fields: { ...draft.fields, ...changes } });

  async function save(event: SubmitEvent) {
    event.preventDefault();
    if (saving.current) return;
    noteAction();
    saving.current = true;
    setSaving(true);
    await onSave(!event.submitter).then(() => setFailure(undefined), setFailure);
    saving.current = false;
    setSaving(false);
  }

  async function cancel() {
    const question = { title: "Discard your changes?", body: "They have not been saved.", action: "Discard" };
    if (!isChanged(draft) || (await confirm(question))) onClose();
  }

  function onKeyDown(event: KeyboardEvent & { currentTarget: HTMLFormElement }) {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    event.currentTarget.requestSubmit();
  }

  return (
    <form class="stack editor" aria-label={label} onSubmit={save} onKeyDown={onKeyDown}>
      <label class="field">
        Title
        <input
          type="text"
          dir="auto"
          value={draft.fields.title}
          onInput={(event) => set({ title: event.currentTarget.value })}
        />
      </label>
      <ContentField parts={draft.parts} isReadOnly={isSaving} onChange={(parts) => onChange({ ...draft, parts })} />
      <MainFields fields={draft.fields} set={set} />
      <MoreFields fields={draft.fields} set={set} />
      {failure && (
        <Notice tone="bad">
          Not saved. {failure.status === 409 ? "This memory has been edited meanwhile." : failure.message} What you
          typed is kept.
        </Notice>
      )}
      {children}
      <div class="row">
        <button type="submit" class="primary" aria-busy={isSaving}>
          {isSaving ? "Saving…" : saveLabel}
        </button>
        <button type="button" onClick={cancel}>
          Cancel
        </button>
        <span class="meta">Markdown. Ctrl+Enter saves.</span>
      </div>
    </form>
  );
}
