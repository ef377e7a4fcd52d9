import { useMemo, useState } from "preact/hooks";
import { Data } from "../../components/Data";
import { Notice } from "../../components/Notice";
import { memoryPath } from "../../lib/api";
import { count } from "../../lib/format";
import { useData } from "../../lib/useData";
import { type Line, rowsOf } from "./diffRows";

const AT_A_TIME = 200;
const SIGNS = { add: "+", del: "−", ctx: "", gap: "" };

/** From a version to itself, this is that version's text. */
export function Diff({ id, from, to }: { id: string; from: number; to: number }) {
  const answer = useData<{ diff: Line[]; error?: string }>(`${memoryPath(id)}/diff`, { from, to });
  return (
    <Data of={answer}>
      {({ diff, error }) =>
        error ? (
          <Notice tone="bad">{error}</Notice>
        ) : from !== to && diff.every((line) => line.type === "ctx") ? (
          <p class="meta">The text did not change.</p>
        ) : (
          <Rows lines={diff} />
        )
      }
    </Data>
  );
}

function Rows({ lines }: { lines: Line[] }) {
  const rows = useMemo(() => rowsOf(lines), [lines]);
  const [shown, setShown] = useState(AT_A_TIME);
  return (
    <div class="diff">
      {rows.slice(0, shown).map(({ type, before, changed, after }) => (
        <div class={type}>
          <span>{SIGNS[type]}</span>
          <span dir="auto">
            {before}
            {changed && (type === "add" ? <ins>{changed}</ins> : <del>{changed}</del>)}
            {after}
          </span>
        </div>
      ))}
      {rows.length > shown && (
        <button type="button" class="quiet" onClick={() => setShown(shown + AT_A_TIME)}>
          Show more of the remaining {count(rows.length - shown, "line")}
        </button>
      )}
    </div>
  );
}
