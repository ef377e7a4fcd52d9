import { act, change } from "./api";
import { toast } from "./toasts";

/** A memory at the version that was shown. The server refuses an action if it has been edited since. */
interface Seen {
  id: string;
  version: number;
}

/** Say what was done, and offer to take back the action that the server recorded for it. */
export function undoable(text: string, actionId: string | number | null | undefined, memories?: string[]): void {
  const undo = async () => {
    await change("POST", `/api/dashboard/actions/${actionId}/undo`, {});
    toast(`Undone: ${text}`);
  };
  toast(text, actionId ? { undo, memories } : {});
}

export async function restore({ id, version }: Seen): Promise<void> {
  const result = await act<{ restored: boolean; message: string }>(id, "restore", { expected_version: version });
  if (result.restored) toast("Memory restored.");
  else toast(result.message, { tone: "warn" });
}

export async function forget(seen: Seen): Promise<void> {
  const result = await act<{ forgotten: boolean }>(seen.id, "forget", { expected_version: seen.version });
  if (result.forgotten) toast("Memory forgotten.", { undo: () => restore(seen), memories: [seen.id] });
}

export async function markStillTrue({ id, version }: Seen): Promise<void> {
  await act(id, "confirm", { expected_version: version });
  toast("Marked as still true.");
}
