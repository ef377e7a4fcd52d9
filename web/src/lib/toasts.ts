import { noteAction } from "./repeats";
import { Shared } from "./shared";
import type { Changes } from "./types";

export interface Toast {
  id: number;
  text: string;
  tone?: "warn" | "bad";
  undo?: () => Promise<unknown>;
  /** The memories that `undo` needs. If they are not named, it may need any. */
  memories?: string[];
}

const MOST = 3;
/** The server's answers to an undo that will never work. */
const REFUSALS = [400, 404, 409];
let lastId = 0;
let undoing = Promise.resolve();
let acting: Promise<unknown> = Promise.resolve();

export const toasts = new Shared<Toast[]>([]);
/** What can be taken back, the latest last. It stays here after its toast has gone. */
export const undos = new Shared<Toast[]>([]);
/** The edit by someone else for which the last action was refused. */
export const missedEdit = new Shared<Changes | undefined>(undefined);

export function toast(text: string, options: Omit<Toast, "id" | "text"> = {}): void {
  const made = { id: ++lastId, text, ...options };
  if (made.undo) undos.set([...undos.value, made]);
  show(made);
}

/** Actions are taken back in order, so only one toast at a time offers Undo. */
function show(shown: Toast): void {
  const others = toasts.value.filter((one) => one.text !== shown.text && !(shown.undo && one.undo));
  toasts.set([...others, shown].slice(-MOST));
}

export function dismiss(id: number): void {
  toasts.set(toasts.value.filter((one) => one.id !== id));
}

/** Take back the latest action, after whatever is still under way, and offer the one before it. */
export function undoLatest(): void {
  noteAction();
  undoing = undoing.then(async () => {
    await acting;
    const latest = undos.value.at(-1);
    if (!latest) return toast("There is nothing to undo.");
    dismiss(latest.id);
    try {
      await latest.undo?.();
      drop(latest);
    } catch (error) {
      report(error);
      if (REFUSALS.includes((error as { status: number }).status)) drop(latest);
    }
    const next = undos.value.at(-1);
    if (next) show(next);
  });
}

/** An erased memory cannot come back, so nothing offers that any longer. */
export function dropUndos(erasedId: string): void {
  undos.value.filter((one) => one.memories?.includes(erasedId) ?? true).forEach(drop);
}

function drop({ id }: Toast): void {
  undos.set(undos.value.filter((one) => one.id !== id));
  dismiss(id);
}

/** Do something that a person asked for, and say so if it fails. Gives whether it worked. */
export async function attempt(action: () => Promise<unknown>): Promise<boolean> {
  noteAction();
  try {
    const done = action();
    acting = Promise.allSettled([acting, done]);
    await done;
    return true;
  } catch (error) {
    report(error);
    return false;
  }
}

function report(error: unknown): void {
  const { message, changes } = error as Error & { changes?: Changes };
  if (changes && Object.keys(changes).length) missedEdit.set(changes);
  else toast(message, { tone: "bad" });
}
