import { useState } from "preact/hooks";
import { Badge, Time } from "../../components/Badges";
import { fieldName } from "../../components/FieldChanges";
import { Section } from "../../components/Page";
import { act } from "../../lib/api";
import type { MemoryRecord, VersionSummary } from "../../lib/results";
import { toast } from "../../lib/toasts";
import { useAction } from "../../lib/useAction";
import { Diff } from "./Diff";

const AT_FIRST = 8;

async function revert(id: string, version: number, expected_version: number): Promise<number> {
  const result = await act<{ memory?: MemoryRecord; reason?: string }>(id, "revert", { version, expected_version });
  if (!result.memory) throw new Error(result.reason);
  return result.memory.version;
}

/** A restore that names no editor records the version that it brought back. */
function credit(editor: string): string {
  const restored = /^restore-v(\d+)$/.exec(editor);
  return restored ? `, back to version ${restored[1]}` : ` by ${editor}`;
}

export function Versions({ memory, versions }: { memory: MemoryRecord; versions: VersionSummary[] }) {
  const [showsAll, setShowsAll] = useState(false);
  const [open, setOpen] = useState<number>();
  const [run] = useAction();
  if (!versions.length) return null;

  // Each state began when the one before it was ended.
  const states = [memory, ...versions]
    .map(({ version }, place) => ({ version, previous: versions[place] }))
    .filter(({ version, previous }) => previous || version === 1);

  async function restore(version: number) {
    const now = await revert(memory.id, version, memory.version);
    if (now === memory.version) toast(`Version ${version} is the same as the current one.`);
    else
      toast(`Restored version ${version}.`, {
        undo: () => revert(memory.id, memory.version, now),
        memories: [memory.id],
      });
  }

  return (
    <Section title="Versions">
      <ol class="timeline">
        {states.slice(0, showsAll ? undefined : AT_FIRST).map(({ version, previous }) => (
          <li key={version}>
            <div class="row">
              <strong>Version {version}</strong>
              {version === memory.version && <Badge>current</Badge>}
              <span class="meta">
                {previous ? "Edited " : "Stored "}
                <Time at={previous?.changed_at ?? memory.created_at} />
                {previous?.changed_by && <bdi>{credit(previous.changed_by)}</bdi>}
                {!!previous?.changed_fields.length && `: ${previous.changed_fields.map(fieldName).join(", ")}`}
              </span>
              <button
                type="button"
                class="quiet"
                aria-label={`${previous ? "Changes in" : "Text of"} version ${version}`}
                aria-expanded={open === version}
                onClick={() => setOpen(open === version ? undefined : version)}
              >
                {previous ? "Changes" : "Text"}
              </button>
              {version !== memory.version && (
                <button
                  type="button"
                  class="quiet"
                  aria-label={`Restore version ${version}`}
                  onClick={() => run(() => restore(version))}
                >
                  Restore
                </button>
              )}
            </div>
            {open === version && <Diff id={memory.id} from={previous?.version ?? version} to={version} />}
          </li>
        ))}
      </ol>
      {!showsAll && states.length > AT_FIRST && (
        <button type="button" onClick={() => setShowsAll(true)}>
          Show {states.length - AT_FIRST} older
        </button>
      )}
    </Section>
  );
}
