import { Badge } from "../../components/Badges";
import { changeMany, undoable } from "../../lib/actions";
import { act } from "../../lib/api";
import { count } from "../../lib/format";
import type { Marked, RecalledMemory } from "../../lib/results";
import { memoryHref } from "../../lib/router";
import { useAction } from "../../lib/useAction";

interface Props {
  memory: RecalledMemory;
  /** The request that brought it up. */
  occasion?: object;
}

/** A note as an agent read it, with the ways to make it quieter. */
export function Recalled({ memory: { id, label, shown, reason, tokens, muted }, occasion }: Props) {
  const [run] = useAction();
  async function markUnhelpful() {
    const { action } = await act<Marked>(id, "unhelpful", occasion);
    undoable("It no longer comes up on such occasions in this project.", action, [id]);
  }
  return (
    <li>
      <div>
        <a class="shown" dir="auto" href={memoryHref(id)} data-row>
          {shown ?? label}
        </a>
        <bdi class="meta">
          Why: {reason}.{shown === null && " The words that were shown are not kept, so this is the note as it is now."}
        </bdi>
      </div>
      <span class="row meta">
        {muted && <Badge>muted</Badge>}
        <span class="numeric">{count(tokens, "token")}</span>
        {occasion && (
          <button type="button" class="quiet" onClick={() => run(markUnhelpful)}>
            Not helpful here
          </button>
        )}
        <button
          type="button"
          class="quiet mute"
          onClick={() => run(() => changeMany([id], { change: muted ? "unmute" : "mute" }))}
        >
          {muted ? "Unmute" : "Mute"}
        </button>
        <a class="button edit" href={memoryHref(id, { edit: 1 })}>
          Edit
        </a>
      </span>
    </li>
  );
}
