import { useState } from "preact/hooks";
import { count, day, dayOf } from "../../lib/format";
import type { GrowthPoint } from "../../lib/results";

const DAY = 86_400_000;

export function Growth({ points }: { points: GrowthPoint[] }) {
  const [pointedAt, setPointedAt] = useState<number | null>(null);
  const first = points[0];
  const last = points.at(-1);
  if (!first || !last) return null;

  const start = Date.parse(first.day);
  const end = Math.max(Date.parse(dayOf(Date.now())), Date.parse(last.day)) + DAY;
  const x = (point: GrowthPoint) => (100 * (Date.parse(point.day) - start)) / (end - start);
  const y = (point: GrowthPoint) => 100 - (96 * point.total) / last.total;
  const line = `M0 100${points.map((point) => `H${x(point)}V${y(point)}`).join("")}H100`;
  const shown = pointedAt === null ? undefined : points.findLast((point) => x(point) <= pointedAt);
  const memories = (point: GrowthPoint) => count(point.total, "memory", "memories");

  return (
    <figure class="panel growth">
      <figcaption class="meta">{`${memories(shown ?? last)} ${shown ? `by ${day(shown.day)}` : "today"}`}</figcaption>
      <svg
        role="img"
        aria-label={`From ${memories(first)} on ${day(first.day)} to ${memories(last)} today`}
        viewBox="0 0 100 100"
        preserveAspectRatio="none"
        onPointerMove={(event) => {
          const { left, width } = event.currentTarget.getBoundingClientRect();
          setPointedAt((100 * (event.clientX - left)) / width);
        }}
        onPointerLeave={() => setPointedAt(null)}
      >
        <path class="area" d={`${line}V100Z`} />
        <path class="line" d={line} />
        {shown && <path class="cursor" d={`M${x(shown)} 0V100`} />}
      </svg>
      <div class="row meta">
        <span>{day(first.day)}</span>
        <span>Today</span>
      </div>
    </figure>
  );
}
