import { useMemo } from "preact/hooks";
import { Badge } from "../../components/Badges";
import type { CodeChange } from "../../lib/results";
import { Rows } from "../memory/Diff";
import { unifiedLines } from "../memory/diffRows";

export function CodeChanges({ changes }: { changes: CodeChange[] }) {
  return (
    <div class="code-changes">
      {changes.map((change) => (
        <ChangedFile key={change.path} {...change} />
      ))}
    </div>
  );
}

function ChangedFile({ path, status, diff }: CodeChange) {
  const lines = useMemo(() => unifiedLines(diff ?? ""), [diff]);
  return (
    <>
      <div class="row meta">
        <code>{path}</code>
        <Badge tone={status === "gone" ? "bad" : "warn"}>{status}</Badge>
        {!diff && status === "changed" && "Git cannot tell what has changed in it."}
      </div>
      {diff && <Rows lines={lines} atATime={30} />}
    </>
  );
}
