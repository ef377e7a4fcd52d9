import { useLayoutEffect, useState } from "preact/hooks";

/** A value that lives outside any component. Those that read it with `useShared` follow its changes. */
export class Shared<T> {
  readonly listeners = new Set<() => void>();

  constructor(public value: T) {}

  set(value: T): void {
    this.value = value;
    for (const listener of this.listeners) listener();
  }
}

export function useShared<T>(shared: Shared<T>): T {
  const [, show] = useState(shared.value);
  useLayoutEffect(() => {
    const listener = () => show(() => shared.value);
    shared.listeners.add(listener);
    listener();
    return () => void shared.listeners.delete(listener);
  }, [shared]);
  return shared.value;
}
