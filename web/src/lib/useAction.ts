import { useRef, useState } from "preact/hooks";
import { attempt } from "./toasts";

/** Like `attempt`, but one at a time, so that a double click does nothing twice. */
export function useAction(): [run: typeof attempt, isBusy: boolean] {
  const running = useRef(false);
  const [isBusy, setBusy] = useState(false);
  const run = async (action: () => Promise<unknown>) => {
    if (running.current) return false;
    running.current = true;
    setBusy(true);
    const hasWorked = await attempt(action);
    running.current = false;
    setBusy(false);
    return hasWorked;
  };
  return [run, isBusy];
}
