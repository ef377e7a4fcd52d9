import { useMemo, useState } from "preact/hooks";
import { Badge, ScopeLabel, Time } from "../../components/Badges";
import type { CaseMemory } from "../../lib/results";
import { memoryHref } from "../../lib/router";
import { folded, type Stretch } from "./folding";
import { compare } from "./words";

/** A case's memory, or its two next to each other with the words that differ marked. */
export function Sides({ memories }: { memories: CaseMemory[] }) {
  const [isWhole, setWhole] = useState(false);
  const [one = "", other] = memories.map((memory) => memory.content);
  const texts = useMemo(
    () => (other === undefined ? [[{ text: one, differs: false }]] : compare(one, other)),
    [one, other],
  );
  const isPair = other !== undefined;
  return (
    <div class="sides">
      {memories.map((memory, place) => {
        const pieces = texts[place] ?? [];
        return (
          <div key={memory.role} class="side">
            <Heading memory={memory} isPair={isPair} />
            <Text stretches={isWhole ? pieces : folded(pieces, isPair)} onUnfold={() => setWhole(true)} />
          </div>
        );
      })}
    </div>
  );
}

function Heading({ memory, isPair }: { memory: CaseMemory; isPair: boolean }) {
  return (
    <>
      <div class="row meta">
        {isPair && <strong>{memory.role}</strong>}
        <ScopeLabel scope={memory.scope} namespace={memory.namespace} />
        <Time at={memory.updated_at} />
        {memory.access_level !== "internal" && <Badge>{memory.access_level}</Badge>}
        <span class="row links">
          {!isPair && <a href={memoryHref(memory.id, { edit: 1 })}>Edit</a>}
          <a href={memoryHref(memory.id)}>Open</a>
        </span>
      </div>
      {memory.title && <h3 dir="auto">{memory.title}</h3>}
    </>
  );
}

function Text({ stretches, onUnfold }: { stretches: Stretch[]; onUnfold: () => void }) {
  return (
    <p dir="auto">
      {stretches.map(({ text, differs, isFold }) =>
        isFold ? (
          <button type="button" class="fold" title="Show the whole text" onClick={onUnfold}>
            {text}
          </button>
        ) : differs && text ? (
          <mark>{text}</mark>
        ) : (
          text
        ),
      )}
    </p>
  );
}
