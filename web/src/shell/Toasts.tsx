import { useEffect, useRef } from "preact/hooks";
import { Dialog } from "../components/Dialog";
import { FieldChanges } from "../components/FieldChanges";
import { Icon } from "../components/Icon";
import { useShared } from "../lib/shared";
import { dismiss, missedEdit, type Toast, toasts, undoLatest } from "../lib/toasts";

export { undoLatest };

export function Toasts() {
  return (
    <section class="toasts" aria-label="Notifications" aria-live="polite">
      {useShared(toasts).map((one) => (
        <Shown key={one.id} {...one} />
      ))}
    </section>
  );
}

export function MissedEdit() {
  const changes = useShared(missedEdit);
  const close = () => missedEdit.set(undefined);
  if (!changes) return null;
  return (
    <Dialog title="Someone else has edited this memory" onClose={close}>
      <p>Nothing was changed. Read their edit, and then decide again.</p>
      <FieldChanges changes={changes} />
      <footer>
        <button type="button" class="primary" onClick={close}>
          Close
        </button>
      </footer>
    </Dialog>
  );
}

function Shown(one: Toast) {
  const element = useRef<HTMLDivElement>(null);
  const millis = one.undo || one.tone ? 12_000 : 4000;
  useEffect(() => {
    const timer = setInterval(() => element.current?.matches(":hover, :focus-within") || dismiss(one.id), millis);
    return () => clearInterval(timer);
  }, [one.id, millis]);
  return (
    <div class={`toast ${one.tone ?? ""}`} ref={element}>
      <p dir="auto">{one.text}</p>
      {one.undo && (
        <button type="button" onClick={undoLatest}>
          Undo
        </button>
      )}
      <button type="button" class="quiet" aria-label="Dismiss" onClick={() => dismiss(one.id)}>
        <Icon name="close" />
      </button>
    </div>
  );
}
