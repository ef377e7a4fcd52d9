import { act, change } from "./api";
import type { Changed, Confirmation } from "./results";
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
  const { undo } = await act<Confirmation>(id, "confirm", { expected_version: version });
  undoable("Marked as still true.", undo, [id]);
}

/** Pin, mute or otherwise change these memories, as one action that can be undone. */
export async function changeMany(ids: string[], how: object): Promise<void> {
  const { description, action, count } = await change<Changed>("POST", "/api/dashboard/bulk", { ids, ...how });
  undoable(count ? `${description}.` : "That was so already.", action, ids);
}
