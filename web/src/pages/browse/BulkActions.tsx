import { useState } from "preact/hooks";
import { confirm } from "../../components/Confirm";
import { Dialog } from "../../components/Dialog";
import { NamespaceField } from "../../components/NamespaceField";
import { changeMany } from "../../lib/actions";
import { request } from "../../lib/api";
import { count, number } from "../../lib/format";
import type { Changed } from "../../lib/results";
import { toast } from "../../lib/toasts";
import { useAction } from "../../lib/useAction";

const WITH_QUESTION = ["Tag", "Untag", "Move"];
const PLAIN = ["Pin", "Unpin", "Mute", "Unmute", "Forget"];

/** What can be done to the selected memories. Each action first says how many it will touch. */
export function BulkActions({ ids, onDone }: { ids: string[]; onDone: () => void }) {
  const [run] = useAction();
  const [asking, ask] = useState<string>();

  async function apply(name: string, details: object = {}) {
    const how = { change: name.toLowerCase(), ...details };
    const plan = await request<Changed>("/api/dashboard/bulk", {
      method: "POST",
      body: { ids, ...how, dry_run: true },
    });
    ask(undefined);
    if (!plan.count) return toast("That would change none of them.");
    const title = `${name} ${count(plan.count, "memory", "memories")}?`;
    if (!(await confirm({ title, body: [...plan.new_readers, "You can undo this."].join(" "), action: name }))) return;
    await changeMany(ids, { ...how, expected_count: plan.count });
    onDone();
  }

  if (!ids.length) return <p class="row bulk muted">Select memories to tag, move, pin, mute or forget them.</p>;
  return (
    <div class="row bulk" role="toolbar" aria-label="Selected memories">
      <strong role="status">{number(ids.length)} selected</strong>
      {WITH_QUESTION.map((name) => (
        <button key={name} type="button" onClick={() => ask(name)}>
          {name}…
        </button>
      ))}
      {PLAIN.map((name) => (
        <button key={name} type="button" onClick={() => run(() => apply(name))}>
          {name}
        </button>
      ))}
      <button type="button" class="quiet" onClick={onDone}>
        Clear
      </button>
      {asking && (
        <Question
          name={asking}
          onAnswer={(details) => run(() => apply(asking, details))}
          onClose={() => ask(undefined)}
        />
      )}
    </div>
  );
}

interface QuestionProps {
  name: string;
  onAnswer: (details: object) => void;
  onClose: () => void;
}

function Question({ name, onAnswer, onClose }: QuestionProps) {
  const [text, setText] = useState("");
  function answer(event: Event) {
    event.preventDefault();
    onAnswer(name === "Move" ? { to: text } : { tags: text.split(",") });
  }
  return (
    <Dialog title={`${name} the selected memories`} onClose={onClose}>
      <form class="stack" onSubmit={answer}>
        {name === "Move" ? (
          <NamespaceField value={text} onChange={setText} />
        ) : (
          <label class="field">
            Tags
            <input
              type="text"
              required
              placeholder="Separated by commas"
              value={text}
              onInput={(event) => setText(event.currentTarget.value)}
            />
          </label>
        )}
        <footer>
          <button type="button" onClick={onClose}>
            Cancel
          </button>
          <button type="submit" class="primary">
            Next
          </button>
        </footer>
      </form>
    </Dialog>
  );
}
