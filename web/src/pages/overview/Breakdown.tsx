import { Section } from "../../components/Page";
import { number, percent } from "../../lib/format";
import { href } from "../../lib/router";

const SHOWN = 6;

/** A bar for each of the commonest values, which leads to those memories. */
export function Breakdown({
  title,
  filter,
  counts,
}: {
  title: string;
  filter: string;
  counts: Record<string, number>;
}) {
  const ranked = Object.entries(counts).sort(([, one], [, other]) => other - one);
  const largest = ranked[0]?.[1] ?? 1;
  return (
    <Section title={title} aside={ranked.length > SHOWN && `${SHOWN} of ${number(ranked.length)}`}>
      <ul class="panel breakdown">
        {ranked.slice(0, SHOWN).map(([name, total]) => (
          <li key={name}>
            <a href={href("/browse", { [filter]: name })}>
              <bdi class="clip">{name}</bdi>
              <span class="bar">
                <i
                  style={{
                    width: percent(total / largest),
                    background: filter === "scope" ? `var(--scope-${name})` : null,
                  }}
                />
              </span>
              <span class="numeric muted">{number(total)}</span>
            </a>
          </li>
        ))}
        {!ranked.length && <li class="muted">No memory has one.</li>}
      </ul>
    </Section>
  );
}
