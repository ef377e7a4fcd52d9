import { useLayoutEffect, useRef } from "preact/hooks";
import { Shared } from "./shared";

export interface Shortcut {
  /** One key, or `g` and another with a space between. */
  keys: string;
  label: string;
  run: () => unknown;
  isRepeatable?: boolean;
}

const SEQUENCE_MILLIS = 1500;

export const shortcutGroups = new Shared<{ current: Shortcut[] }[]>([]);

/** These keys work, and the `?` list names them, for as long as the component is shown. */
export function useShortcuts(shortcuts: Shortcut[]): void {
  const group = useRef(shortcuts);
  group.current = shortcuts;
  useLayoutEffect(() => {
    shortcutGroups.set([...shortcutGroups.value, group]);
    return () => shortcutGroups.set(shortcutGroups.value.filter((other) => other !== group));
  }, []);
}

export function startShortcuts(): void {
  let prefixUntil = 0;
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented || event.isComposing) return;
    if (document.querySelector("dialog[open]")) return;
    if (event.target instanceof HTMLElement && event.target.matches("input, textarea, select")) {
      if (event.key === "Escape") event.target.blur();
      return;
    }
    const keys = event.timeStamp < prefixUntil ? `g ${event.key}` : event.key;
    prefixUntil = keys === "g" ? event.timeStamp + SEQUENCE_MILLIS : 0;
    const shortcut = shortcutGroups.value.flatMap((group) => group.current).findLast((one) => one.keys === keys);
    if (shortcut) {
      event.preventDefault();
      if (shortcut.isRepeatable || !event.repeat) shortcut.run();
    }
  });
}

/** Move the focus among the page's links that are marked `data-row`. */
export function stepRow(step: 1 | -1): void {
  const rows = [...document.querySelectorAll<HTMLElement>("main [data-row]")];
  rows[Math.max(0, rows.indexOf(document.activeElement as HTMLElement) + step)]?.focus();
}

export const ROW_KEYS: Shortcut[] = [
  { keys: "j", label: "Next memory", run: () => stepRow(1), isRepeatable: true },
  { keys: "k", label: "Previous memory", run: () => stepRow(-1), isRepeatable: true },
];
