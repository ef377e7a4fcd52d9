import { number } from "../lib/format";
import { useShortcuts } from "../lib/keys";
import { setParams, useParams } from "../lib/router";

export function usePaging(limit: number): { limit: number; offset: number } {
  const page = Number(useParams().page);
  return { limit, offset: Number.isInteger(page) && page > 1 ? (page - 1) * limit : 0 };
}

export function Pager({ limit, offset, total }: { limit: number; offset: number; total: number }) {
  const page = offset / limit + 1;
  const last = Math.max(1, Math.ceil(total / limit));
  const turn = (step: number) => () => {
    const to = Math.max(1, Math.min(last, page + step));
    if (to === page) return;
    setParams({ page: to === 1 ? null : to });
    scrollTo(0, 0);
  };
  useShortcuts([
    { keys: "[", label: "Previous page", run: turn(-1) },
    { keys: "]", label: "Next page", run: turn(1) },
  ]);
  return (
    <div class="row pager">
      <span class="muted" role="status">
        {offset < total
          ? `${number(offset + 1)}–${number(Math.min(total, offset + limit))} of ${number(total)}`
          : `This page is past the last, which is ${number(last)}.`}
      </span>
      <button type="button" disabled={page === 1} onClick={turn(-1)}>
        Previous
      </button>
      <button type="button" disabled={page >= last} onClick={turn(1)}>
        Next
      </button>
    </div>
  );
}
