import { Page } from "../components/Page";
import { change } from "../lib/api";
import type { StoreResult } from "../lib/results";
import { href, memoryHref, navigate, useParams } from "../lib/router";
import { toast } from "../lib/toasts";
import { blankDraft, changesIn, NEW, setDraft, useDraft } from "./note/drafts";
import { NoteForm } from "./note/NoteForm";

export function NewNote() {
  const { namespace = "", title = "" } = useParams();
  const draft = useDraft(NEW) ?? blankDraft({ namespace, title });

  function leaveFor(address: string) {
    navigate(address, { replace: true });
    setDraft(NEW, undefined);
  }

  async function save() {
    const project = draft.fields.namespace.trim();
    const scope = draft.fields.scope === "project" && !project ? "global" : draft.fields.scope;
    const body = { note: changesIn(draft), scope, namespace: project || null };
    const { memory, stored } = await change<StoreResult>("POST", "/api/dashboard/memories", body);
    leaveFor(memoryHref(memory.id));
    toast(stored ? `Stored for ${memory.namespace ?? "every project"}.` : "This note was stored before.");
  }

  return (
    <Page title="New note" lead="One fact or decision, with its reason.">
      <NoteForm
        label="New note"
        draft={draft}
        onChange={(changed) => setDraft(NEW, changed)}
        onSave={save}
        onClose={() => leaveFor(href("/browse"))}
      />
    </Page>
  );
}
