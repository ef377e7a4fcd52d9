import { Section } from "../../components/Page";
import { count } from "../../lib/format";
import type { KnowledgeGap } from "../../lib/results";
import { href } from "../../lib/router";

export function Gaps({ gaps }: { gaps: KnowledgeGap[] }) {
  if (!gaps.length) return null;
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
              <a href={href("/new", { title: gap.query })}>Write it down</a>
            </span>
          </li>
        ))}
      </ul>
    </Section>
  );
}
