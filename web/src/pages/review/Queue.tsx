import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useShortcuts } from "../../lib/keys";
import type { FullCase, Verdict } from "../../lib/results";
import { memoryHref, navigate } from "../../lib/router";
import { useAction } from "../../lib/useAction";
import { Case } from "./Case";
import { keyFor } from "./kinds";
import { settle } from "./settle";

/** One page of cases. The keys act on the current one. */
export function Queue({ cases }: { cases: FullCase[] }) {
  const [run] = useAction();
  // What was decided goes at once, with the other cases of a retired memory, so the next key need not wait.
  const [closed, setClosed] = useState<(string | null)[]>([]);
  const open = cases.filter((one) => ![one, ...one.memories].some(({ id }) => closed.includes(id)));

  // The id keeps a case current when others arrive above it. Once it has gone, the case in its place follows.
  const mark = useRef<{ id?: string; place: number }>({ place: 0 });
  const [moves, setMoves] = useState(0);
  const current = open.find((one) => one.id === mark.current.id) ?? open[Math.min(mark.current.place, open.length - 1)];
  const place = current ? open.indexOf(current) : 0;
  mark.current = { id: current?.id, place };

  function moveTo(one: FullCase | undefined) {
    if (one) mark.current.id = one.id;
    setMoves((before) => before + 1);
  }

  const decided = useRef(new Set<string>());
  useLayoutEffect(() => {
    setClosed([]);
    const undone = cases.find((one) => decided.current.delete(one.id));
    if (undone) moveTo(undone);
  }, [cases]);

  const list = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = list.current?.querySelector<HTMLElement>("[aria-current=true]");
    if (!moves || !element || element.contains(document.activeElement)) return;
    element.focus({ preventScroll: true });
    element.scrollIntoView({ block: "nearest" });
  }, [current?.id, moves]);

  const decide = (one: FullCase, verdict: Verdict) =>
    run(async () => {
      moveTo(one);
      const { retired } = await settle(one, verdict);
      decided.current.add(one.id);
      setClosed((ids) => [...ids, one.id, retired]);
    });

  const [only, second] = current?.memories ?? [];
  useShortcuts([
    { keys: "j", label: "Next case", run: () => moveTo(open[place + 1]), isRepeatable: true },
    { keys: "k", label: "Previous case", run: () => moveTo(open[place - 1]), isRepeatable: true },
    ...(current?.verdicts.map((verdict) => ({
      keys: keyFor(current, verdict.keep),
      label: verdict.label,
      run: () => decide(current, verdict),
    })) ?? []),
    ...(only && !second ? [{ keys: "e", label: "Edit", run: () => navigate(memoryHref(only.id, { edit: 1 })) }] : []),
  ]);

  if (!open.length) return null;
  return (
    <div class="cases" ref={list}>
      {open.map((one) => (
        <Case
          key={one.id}
          of={one}
          isCurrent={one === current}
          onFocus={() => one === current || moveTo(one)}
          onVerdict={(verdict) => decide(one, verdict)}
        />
      ))}
    </div>
  );
}
