import { Shared } from "./shared";

const PREFIX = "memwell.typed.";
const all: Shared<object>[] = [];

/** What someone has typed. It lasts as long as the tab, through a reload too. */
export function typedInTab<T>(name: string): Shared<Partial<Record<string, T>>> {
  const shared = new Shared<Partial<Record<string, T>>>({});
  try {
    shared.value = JSON.parse(sessionStorage.getItem(PREFIX + name) ?? "{}");
  } catch {
    // A browser may be set to refuse storage.
  }
  let isKept = true;
  shared.listeners.add(() => {
    try {
      sessionStorage.setItem(PREFIX + name, JSON.stringify(shared.value));
      isKept = true;
    } catch {
      isKept = !Object.keys(shared.value).length;
    }
  });
  addEventListener("beforeunload", (event) => isKept || event.preventDefault());
  all.push(shared);
  return shared;
}

/** Signing out leaves no text behind. */
export function forgetTyped(): void {
  for (const shared of all) shared.set({});
}
