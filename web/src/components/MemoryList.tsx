import type { ComponentChildren } from "preact";
import { label } from "../lib/format";
import type { Card } from "../lib/results";
import { memoryHref } from "../lib/router";
import { ScopeLabel, StateBadges, Time } from "./Badges";

export function MemoryLink({ card }: { card: Pick<Card, "id" | "title" | "opening"> }) {
  return (
    <a class="memory-link" dir="auto" href={memoryHref(card.id)} data-row>
      {label(card)}
    </a>
  );
}

/** One line for each memory. `aside` takes the place of its scope and time. */
export function MemoryList<T extends Card>({ cards, aside }: { cards: T[]; aside?: (card: T) => ComponentChildren }) {
  return (
    <ul class="list">
      {cards.map((card) => (
        <li key={card.id}>
          <MemoryLink card={card} />
          <span class="row meta">
            <StateBadges card={card} />
            {aside ? (
              aside(card)
            ) : (
              <>
                <ScopeLabel scope={card.scope} namespace={card.namespace} />
                <Time at={card.updated_at} />
              </>
            )}
          </span>
        </li>
      ))}
    </ul>
  );
}
