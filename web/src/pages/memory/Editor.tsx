import { useState } from "preact/hooks";
import { confirm } from "../../components/Confirm";
import { type ApiError, act } from "../../lib/api";
import type { SavedNote } from "../../lib/results";
import { toast } from "../../lib/toasts";
import { changesIn, type Draft, isChanged, setDraft } from "../note/drafts";
import { NoteForm } from "../note/NoteForm";
import { Diff } from "./Diff";

/** `version` is the memory's present one, as far as it is known. */
export function Editor({ id, version, draft }: { id: string; version: number; draft: Draft }) {
  // Saving replaces another edit only after a save has been refused, and that edit shown.
  const [wasRefused, setRefused] = useState(false);
  const isOvertaken = wasRefused && version > draft.base.version;

  function close() {
    setDraft(id, undefined);
    requestAnimationFrame(() => document.getElementById("edit")?.focus());
  }

  async function save(isByKey: boolean) {
    if (!isChanged(draft)) return close();
    // A second Ctrl+Enter may come before anyone has read the other edit, so only the button saves over it.
    const body = { note: changesIn(draft), expected_version: isOvertaken && !isByKey ? version : draft.base.version };
    const { new_readers } = await act<SavedNote>(id, "edit", body).catch((error: ApiError) => {
      if (error.status === 409) setRefused(true);
      throw error;
    });
    if (new_readers.length) {
      const question = { title: "Let more people read it?", body: new_readers.join(" "), action: "Save" };
      if (!(await confirm(question))) return;
      await act(id, "edit", { ...body, may_widen: true });
    }
    close();
    toast("Saved.");
  }

  return (
    <NoteForm
      label="Edit the memory"
      draft={draft}
      saveLabel={isOvertaken ? "Save over their edit" : "Save"}
      onChange={(changed) => setDraft(id, changed)}
      onSave={save}
      onClose={close}
    >
      {isOvertaken && (
        <div class="section">
          <strong>Their edit</strong>
          <Diff id={id} from={draft.base.version} to={version} />
        </div>
      )}
    </NoteForm>
  );
}
