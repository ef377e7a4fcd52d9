import type { Card, MemoryDetail } from "../lib/results";
import "./memory/memory.css";
import type { ComponentChildren } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { StateBadges } from "../components/Badges";
import { confirm } from "../components/Confirm";
import { Data } from "../components/Data";
import { Markdown } from "../components/Markdown";
import { MemoryList } from "../components/MemoryList";
import { Notice } from "../components/Notice";
import { Empty, Page, Section } from "../components/Page";
import { changeMany, forget, markStillTrue, restore } from "../lib/actions";
import { act, memoryPath } from "../lib/api";
import { label, percent } from "../lib/format";
import { ROW_KEYS, useShortcuts } from "../lib/keys";
import { piecesOf } from "../lib/pieces";
import { href, memoryHref, navigate, setParams, useParams } from "../lib/router";
import { dropUndos, toast } from "../lib/toasts";
import { useAction } from "../lib/useAction";
import { useData } from "../lib/useData";
import { Editor } from "./memory/Editor";
import { Facts } from "./memory/Facts";
import { Versions } from "./memory/Versions";
import { startDraft, useDraft } from "./note/drafts";

// In a small store, even the nearest memories may have nothing in common.
const LEAST_ALIKE = 0.2;

export function Memory({ id }: { id: string }) {
  const detail = useData<MemoryDetail>(memoryPath(id));
  const draft = useDraft(id);
  if (detail.data) return <Data of={detail}>{(data) => <Shown {...data} />}</Data>;
  return (
    <Page title="Memory">
      {detail.error?.status === 404 ? (
        <Empty title="No such memory">
          It has been erased, or your key may not see it. <a href={href("/browse")}>Browse the others</a>.
        </Empty>
      ) : (
        <Data of={detail}>{() => null}</Data>
      )}
      {draft && detail.error && <Editor id={id} version={draft.base.version} draft={draft} />}
    </Page>
  );
}

/** An untitled memory is headed by no more than this, since its text follows. */
const firstWords = (line: string): string => (line.length > 64 ? `${piecesOf(line, 60)[0]?.trim()}…` : line);

function Shown(detail: MemoryDetail) {
  const { memory, card } = detail;
  const draft = useDraft(memory.id);
  const { edit } = useParams();
  useShortcuts(ROW_KEYS);
  useLayoutEffect(() => {
    if (!edit) return;
    if (memory.parent_id) return navigate(memoryHref(memory.parent_id, { edit: 1 }), { replace: true });
    startDraft(memory, card.is_muted);
    setParams({ edit: null }, { replace: true });
  }, [edit, memory]);

  return (
    <Page
      title={card.title?.trim() || firstWords(label(card))}
      actions={memory.parent_id ? <ChunkActions documentId={memory.parent_id} /> : !draft && <Actions {...detail} />}
    >
      <Standing {...detail} />
      <div class="memory">
        <div class="stack">
          {draft ? (
            <Editor id={memory.id} version={memory.version} draft={draft} />
          ) : (
            <Markdown text={memory.content} />
          )}
          <Ties title="Conflicts with" cards={detail.conflicts} />
          <Ties title="Replaced by" cards={detail.replaced_by} />
          <Ties title="Replaces" cards={detail.replaces} />
          <Versions memory={memory} versions={detail.versions} />
          <Ties
            title="Links"
            cards={detail.links}
            aside={(link) => {
              const relation = link.relation.replaceAll("_", " ");
              return link.is_outgoing ? `this → ${relation}` : `${relation} → this`;
            }}
          />
          <Ties
            title="Related"
            cards={detail.related?.filter((one) => one.similarity >= LEAST_ALIKE) ?? []}
            aside={(one) => `${percent(one.similarity)} alike`}
          />
        </div>
        <Facts {...detail} />
      </div>
    </Page>
  );
}

/** A chunk is cut anew whenever its document changes, so only a change to the document lasts. */
function ChunkActions({ documentId }: { documentId: string }) {
  const edit = () => navigate(memoryHref(documentId, { edit: 1 }));
  useShortcuts([{ keys: "e", label: "Edit the document", run: edit }]);
  return (
    <button type="button" onClick={edit}>
      Edit the document
    </button>
  );
}

function Actions({ memory, card }: MemoryDetail) {
  const [run, isBusy] = useAction();
  const isLive = card.state === "live";
  const toggle = () => run(() => (isLive ? forget : restore)(memory));
  useShortcuts([
    { keys: "e", label: "Edit", run: () => startDraft(memory, card.is_muted) },
    isLive ? { keys: "f", label: "Forget", run: toggle } : { keys: "r", label: "Restore", run: toggle },
  ]);

  async function erase() {
    const body = "Its text and all its versions are deleted, and cannot be brought back. Forgetting can be undone.";
    if (!(await confirm({ title: "Erase this memory for good?", body, action: "Erase" }))) return;
    await act(memory.id, "forget", { hard: true, expected_version: memory.version });
    dropUndos(memory.id);
    navigate(href("/browse"), { replace: true });
    toast("Memory erased.");
  }

  return (
    <div class="row" aria-busy={isBusy}>
      <StateBadges card={card} />
      <button type="button" id="edit" onClick={() => startDraft(memory, card.is_muted)}>
        Edit
      </button>
      {isLive && (
        <button
          type="button"
          onClick={() => run(() => changeMany([memory.id], { change: card.is_pinned ? "unpin" : "pin" }))}
        >
          {card.is_pinned ? "Unpin" : "Pin"}
        </button>
      )}
      <button type="button" onClick={toggle}>
        {isLive ? "Forget" : "Restore"}
      </button>
      <button type="button" class="danger" onClick={() => run(erase)}>
        Erase
      </button>
    </div>
  );
}

/** Why the text may not be the whole truth. */
function Standing({ memory, card, conflicts, code_status, branch, left_out_in }: MemoryDetail) {
  const [run] = useAction();
  const stillTrue = (
    <button type="button" onClick={() => run(() => markStillTrue(memory))}>
      Still true
    </button>
  );
  const showAgain = (
    <button type="button" onClick={() => run(() => act(memory.id, "helpful"))}>
      Show it there again
    </button>
  );
  return (
    <>
      {card.state !== "live" && (
        <Notice>This memory was {card.state}. Searches leave it out until it is restored.</Notice>
      )}
      {card.state === "live" && card.is_stale && (
        <Notice tone="warn" action={stillTrue}>
          A memory that this one rests on has changed.
        </Notice>
      )}
      {card.state === "live" && !branch && (code_status === "changed" || code_status === "gone") && (
        <Notice tone="warn" action={stillTrue}>
          Its code has changed since it was written. <a href={href("/review", { kind: "code_changed" })}>See how</a>.
        </Notice>
      )}
      {left_out_in.length > 0 && (
        <Notice action={showAgain}>
          Hooks leave it out on some occasions in{" "}
          {left_out_in.map((name) => name || "folders without a project").join(", ")}.
        </Notice>
      )}
      {conflicts.length > 0 && (
        <Notice tone="warn">
          Another memory disagrees with this one. <a href={href("/review")}>Settle it in Review</a>.
        </Notice>
      )}
      {memory.parent_id && (
        <Notice>
          This is a part of <a href={memoryHref(memory.parent_id)}>a longer document</a>. To change or erase its text,
          edit the document.
        </Notice>
      )}
    </>
  );
}

function Ties<T extends Card>({
  title,
  ...list
}: {
  title: string;
  cards: T[];
  aside?: (card: T) => ComponentChildren;
}) {
  return list.cards.length ? (
    <Section title={title}>
      <MemoryList {...list} />
    </Section>
  ) : null;
}
