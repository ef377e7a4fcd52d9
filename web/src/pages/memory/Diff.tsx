import { useMemo, useState } from "preact/hooks";
import { Data } from "../../components/Data";
import { FieldChanges } from "../../components/FieldChanges";
import { Notice } from "../../components/Notice";
import { memoryPath } from "../../lib/api";
import { count } from "../../lib/format";
import type { Changes } from "../../lib/types";
import { useData } from "../../lib/useData";
import { type Line, marked, type Row, rowsOf } from "./diffRows";

const AT_A_TIME = 100;
const SIGNS = { add: "+", del: "−", ctx: "", gap: "" };

/** From a version to itself, this is that version's text. */
export function Diff({ id, from, to }: { id: string; from: number; to: number }) {
  const answer = useData<{ diff: Line[]; fields: Changes; error?: string }>(`${memoryPath(id)}/diff`, { from, to });
  return (
    <Data of={answer}>
      {({ diff, fields, error }) => {
        if (error) return <Notice tone="bad">{error}</Notice>;
        const isSameText = from !== to && diff.every((line) => line.type === "ctx");
        return (
          <>
            <FieldChanges changes={fields} />
            {isSameText ? <p class="meta">The text did not change.</p> : <Rows lines={diff} />}
          </>
        );
      }}
    </Data>
  );
}

export function Rows({ lines, atATime = AT_A_TIME }: { lines: Line[]; atATime?: number }) {
  const rows = useMemo(() => rowsOf(lines), [lines]);
  const [shown, setShown] = useState(atATime);
  return (
    <div class="diff">
      {rows.slice(0, shown).map((row) => (
        <DiffRow row={row} />
      ))}
      {rows.length > shown && (
        <button type="button" class="quiet" onClick={() => setShown(shown + atATime)}>
          Show more of the remaining {count(rows.length - shown, "line")}
        </button>
      )}
    </div>
  );
}

function DiffRow({ row }: { row: Row }) {
  const pieces = useMemo(() => marked(row), [row]);
  const Change = row.type === "add" ? "ins" : "del";
  return (
    <div class={row.type}>
      <span>{SIGNS[row.type]}</span>
      <span dir="auto">{pieces.map(({ text, differs }) => (differs && text ? <Change>{text}</Change> : text))}</span>
    </div>
  );
}
