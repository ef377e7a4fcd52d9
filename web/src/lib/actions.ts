import { act } from "./api";
import { toast } from "./toasts";

export async function restore(id: string): Promise<void> {
  const result = await act<{ restored: boolean; message: string }>(id, "restore");
  if (result.restored) toast("Memory restored.");
  else toast(result.message, { tone: "warn" });
}

export async function forget(id: string): Promise<void> {
  const result = await act<{ forgotten: boolean }>(id, "forget");
  if (result.forgotten) toast("Memory forgotten.", { undo: () => restore(id) });
}
