import type { Changes } from "../lib/types";

const LONGEST = 600;

function written(value: unknown): string {
  if (value === null || (Array.isArray(value) && !value.length)) return "(none)";
  if (Array.isArray(value)) return value.join(", ");
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** Of long values, the part where the two begin to differ. */
function excerpts(from: string, to: string): string[] {
  let common = 0;
  while (common < from.length && from[common] === to[common]) common++;
  const start = Math.max(from.length, to.length) > LONGEST ? Math.max(0, common - LONGEST / 4) : 0;
  const end = start + LONGEST;
  return [from, to].map((text) => `${start ? "…" : ""}${text.slice(start, end)}${text.length > end ? "…" : ""}`);
}

export const fieldName = (name: string): string => name.replaceAll("_", " ");

/** Each field that changed, with its value before and after. */
export function FieldChanges({ changes }: { changes: Changes }) {
  const entries = Object.entries(changes);
  if (!entries.length) return null;
  return (
    <dl class="field-changes">
      {entries.map(([name, { from, to }]) => {
        const [before, after] = excerpts(written(from), written(to));
        return (
          <div key={name}>
            <dt>{fieldName(name)}</dt>
            <dd>
              <bdi class="before">{before}</bdi> → <bdi>{after}</bdi>
            </dd>
          </div>
        );
      })}
    </dl>
  );
}
