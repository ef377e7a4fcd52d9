import type { ComponentChildren } from "preact";
import { Shared, useShared } from "../lib/shared";
import { Dialog } from "./Dialog";

interface Question {
  title: string;
  body: ComponentChildren;
  /** The label of the button that says yes. */
  action: string;
}

const pending = new Shared<(Question & { resolve: (isConfirmed: boolean) => void }) | null>(null);

/** Ask before something that cannot be undone, or that reaches far. */
export function confirm(question: Question): Promise<boolean> {
  pending.value?.resolve(false);
  return new Promise((resolve) => pending.set({ ...question, resolve }));
}

export function ConfirmDialog() {
  const question = useShared(pending);
  if (!question) return null;
  const answer = (isConfirmed: boolean) => () => {
    pending.set(null);
    question.resolve(isConfirmed);
  };
  return (
    <Dialog title={question.title} onClose={answer(false)}>
      <div>{question.body}</div>
      <footer>
        <button type="button" onClick={answer(false)}>
          Cancel
        </button>
        <button type="button" class="primary danger" onClick={answer(true)}>
          {question.action}
        </button>
      </footer>
    </Dialog>
  );
}
