import { FieldChanges } from "../../components/FieldChanges";
import type { FullCase, Verdict } from "../../lib/results";
import { CodeChanges } from "./CodeChanges";
import { KIND_NAMES, keyFor } from "./kinds";
import { Proposal } from "./Proposal";
import { Sides } from "./Sides";

interface Props {
  of: FullCase;
  isCurrent: boolean;
  onFocus: () => void;
  onVerdict: (verdict: Verdict) => void;
}

export function Case({ of: one, isCurrent, onFocus, onVerdict }: Props) {
  return (
    <article class="case" tabIndex={-1} aria-current={isCurrent} onFocusIn={onFocus}>
      <header>
        <h2>{KIND_NAMES[one.kind][0]}</h2>
        <span class="meta" dir="auto">
          {one.description}
        </span>
      </header>
      {one.proposal ? <Proposal of={one.proposal} /> : <Sides memories={one.memories} />}
      <FieldChanges changes={one.fields ?? {}} />
      {one.code && <CodeChanges changes={one.code} />}
      {one.caution && (
        <p class="notice warn" role="note">
          {one.caution}
        </p>
      )}
      <footer>
        {one.verdicts.map((verdict) => {
          const effectId = `effect-${one.id}-${verdict.keep}`;
          return (
            <div key={verdict.keep}>
              <button type="button" aria-describedby={effectId} onClick={() => onVerdict(verdict)}>
                {verdict.label}
                <kbd aria-hidden={!isCurrent}>{keyFor(one, verdict.keep)}</kbd>
              </button>
              <span class="meta" id={effectId}>
                {verdict.effect}
              </span>
            </div>
          );
        })}
      </footer>
    </article>
  );
}
