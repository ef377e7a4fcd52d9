import { Shared } from "./shared";
import type { Changes } from "./types";

export interface Toast {
  id: number;
  text: string;
  tone?: "warn" | "bad";
  undo?: () => Promise<unknown>;
}

const MOST = 3;
let lastId = 0;

export const toasts = new Shared<Toast[]>([]);
/** The edit by someone else for which the last action was refused. */
export const missedEdit = new Shared<Changes | undefined>(undefined);

export function toast(text: string, options: Pick<Toast, "tone" | "undo"> = {}): void {
  const others = toasts.value.filter((one) => one.text !== text);
  toasts.set([...others, { id: ++lastId, text, ...options }].slice(-MOST));
}

export function dismiss(id: number): void {
  toasts.set(toasts.value.filter((one) => one.id !== id));
}

/** Do something that a person asked for, and say so if it fails. Gives whether it worked. */
export async function attempt(action: () => Promise<unknown>): Promise<boolean> {
  try {
    await action();
    return true;
  } catch (error) {
    const { message, changes } = error as Error & { changes?: Changes };
    if (changes && Object.keys(changes).length) missedEdit.set(changes);
    else toast(message, { tone: "bad" });
    return false;
  }
}
