import { Dialog } from "../components/Dialog";
import { shortcutGroups } from "../lib/keys";

export function ShortcutList({ onClose }: { onClose: () => void }) {
  const shortcuts = new Map(shortcutGroups.value.flatMap((group) => group.current).map((one) => [one.keys, one.label]));
  return (
    <Dialog title="Keyboard shortcuts" onClose={onClose}>
      <dl class="shortcuts">
        {[...shortcuts, ["Esc", "Leave a field or dialog"] as const].map(([keys, label]) => (
          <div key={keys}>
            <dt>{label}</dt>
            <dd>
              <kbd>{keys}</kbd>
            </dd>
          </div>
        ))}
      </dl>
      <footer>
        <button type="button" onClick={onClose}>
          Close
        </button>
      </footer>
    </Dialog>
  );
}
