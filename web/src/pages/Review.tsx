import "./review/review.css";
import { useEffect } from "preact/hooks";
import { Data } from "../components/Data";
import { Empty, Page } from "../components/Page";
import { Pager, usePaging } from "../components/Pager";
import type { CasePage, Gaps as Unanswered } from "../lib/results";
import { href, setParams, useParams } from "../lib/router";
import { useData } from "../lib/useData";
import { Gaps } from "./review/Gaps";
import { KindFilter } from "./review/KindFilter";
import { Queue } from "./review/Queue";

const PAGE_SIZE = 20;

export function Review() {
  const { namespace, kind } = useParams();
  const paging = usePaging(PAGE_SIZE);
  const cases = useData<CasePage>("/cases", { namespace, kind, ...paging });
  const gaps = useData<Unanswered>(kind ? null : "/gaps", { namespace });

  // Settling the last cases of the last page leaves that page empty.
  useEffect(() => {
    if (!cases.data || cases.data.items.length || !paging.offset) return;
    const last = Math.ceil(cases.data.total / PAGE_SIZE);
    setParams({ page: last > 1 ? last : null }, { replace: true });
  }, [cases.data]);

  return (
    <Page title="Review" lead="What Memwell cannot decide by itself. Every verdict can be undone.">
      <Data of={cases}>
        {({ items, total, counts }) => (
          <>
            <KindFilter counts={counts} chosen={kind} />
            <Queue key={`${namespace} ${kind} ${paging.offset}`} cases={items} />
            {total > PAGE_SIZE && <Pager {...paging} total={total} />}
            {!total && <NoCases isFiltered={!!kind} />}
          </>
        )}
      </Data>
      {cases.data && !kind && <Data of={gaps}>{(data) => <Gaps gaps={data.gaps} />}</Data>}
    </Page>
  );
}

function NoCases({ isFiltered }: { isFiltered: boolean }) {
  return isFiltered ? (
    <Empty title="No cases of this kind">
      <a href={href("/review")}>Show every kind</a>
    </Empty>
  ) : (
    <Empty title="Nothing to review">
      Conflicts, near-duplicates and notes that may be out of date appear here as your agents work. Meanwhile,{" "}
      <a href={href("/browse")}>browse what they know</a>.
    </Empty>
  );
}
