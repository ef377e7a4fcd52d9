import type { ReviewQueue } from "../lib/results";
import "./review/review.css";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Data } from "../components/Data";
import { Empty, Page, Section } from "../components/Page";
import { count, number } from "../lib/format";
import { useShortcuts } from "../lib/keys";
import { href, useNamespace } from "../lib/router";
import { useAction } from "../lib/useAction";
import { useData } from "../lib/useData";
import { type Case, pairCase, recordedCase, staleCase, type Verdict } from "./review/cases";

export function Review() {
  const namespace = useNamespace();
  const due = useData<ReviewQueue>("/review", { namespace });
  return (
    <Page title="Review" lead="What Memwell cannot decide by itself. A memory that you retire can be restored.">
      <Data of={due}>{(data) => <Queue key={namespace} due={data} />}</Data>
    </Page>
  );
}

function Queue({ due }: { due: ReviewQueue }) {
  const [run] = useAction();
  const [place, setPlace] = useState(0);
  // What was decided goes at once, so the next key does not have to wait for the next answer.
  const [closed, setClosed] = useState<(string | undefined)[]>([]);
  useLayoutEffect(() => setClosed([]), [due]);
  const isOpen = (one: Case) => ![one.id, ...one.memories].some((id) => closed.includes(id));

  const groups = [
    {
      title: "Conflicts",
      about: "These may not both hold.",
      all: due.conflicts.map(pairCase),
      total: due.conflict_count,
    },
    {
      title: "Merges and clashes",
      about: "Both sides are kept until you decide.",
      all: due.cases.map(recordedCase),
      total: due.case_count,
    },
    {
      title: "Stale memories",
      about: "A memory that these rest on has changed.",
      all: due.stale.map(staleCase),
      total: due.stale_count,
    },
    { title: "Near-duplicates", about: "These may say the same.", all: due.duplicates.map(pairCase), total: 0 },
  ].map((group) => ({ ...group, cases: group.all.filter(isOpen) }));
  const cases = groups.flatMap((group) => group.cases);
  const at = Math.min(place, cases.length - 1);
  const current = cases[at];

  const element = useRef<HTMLElement>(null);
  const hasBegun = useRef(false);
  useLayoutEffect(() => {
    if (!hasBegun.current || element.current?.contains(document.activeElement)) return;
    element.current?.focus({ preventScroll: true });
    element.current?.scrollIntoView({ block: "nearest" });
  }, [current?.id]);

  function moveTo(next: number) {
    hasBegun.current = true;
    setPlace(Math.max(0, next));
  }

  const decide = (one: Case, verdict: Verdict) =>
    run(async () => {
      moveTo(cases.indexOf(one));
      await verdict.run();
      setClosed((ids) => [...ids, one.id, verdict.retires]);
    });

  useShortcuts([
    { keys: "j", label: "Next case", run: () => moveTo(at + 1), isRepeatable: true },
    { keys: "k", label: "Previous case", run: () => moveTo(at - 1), isRepeatable: true },
    ...(current?.verdicts.map((one) => ({ keys: one.key, label: one.label, run: () => decide(current, one) })) ?? []),
  ]);

  if (!(cases.length || due.gaps.length)) {
    return (
      <Empty title="Nothing to review">
        Conflicts, stale memories, near-duplicates and unanswered searches appear here as your agents work. Meanwhile,{" "}
        <a href={href("/browse")}>browse what they know</a>.
      </Empty>
    );
  }
  return (
    <div class="review">
      {groups
        .filter((group) => group.cases.length)
        .map(({ title, about, all, total, cases: shown }) => (
          <Section
            key={title}
            title={title}
            aside={total > all.length ? `${about} The first ${all.length} of ${number(total)}.` : about}
          >
            {shown.map((one) => (
              <article
                key={one.id}
                class="case"
                tabIndex={-1}
                ref={one === current ? element : undefined}
                aria-current={one === current}
                onFocusIn={() => moveTo(cases.indexOf(one))}
              >
                {one.body}
                <footer class="row">
                  <span class="meta">{one.reason}</span>
                  {one.verdicts.map((verdict) => (
                    <button key={verdict.key} type="button" onClick={() => decide(one, verdict)}>
                      {verdict.label}
                      <kbd aria-hidden={one !== current}>{verdict.key}</kbd>
                    </button>
                  ))}
                </footer>
              </article>
            ))}
          </Section>
        ))}
      {due.gaps.length > 0 && <Gaps gaps={due.gaps} />}
    </div>
  );
}

function Gaps({ gaps }: Pick<ReviewQueue, "gaps">) {
  return (
    <Section title="Knowledge gaps" aside="Agents keep searching for these, and find nothing.">
      <ul class="list">
        {gaps.map((gap) => (
          <li key={gap.query}>
            <a class="memory-link" dir="auto" href={href("/search", { q: gap.query })}>
              {gap.query}
            </a>
            <span class="row meta">
              asked {count(gap.count, "time")}
              <a href={href("/tools", { tool: "memory_store" })}>Write it down</a>
            </span>
          </li>
        ))}
      </ul>
    </Section>
  );
}
