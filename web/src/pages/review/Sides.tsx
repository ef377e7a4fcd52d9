import { useMemo } from "preact/hooks";
import { ScopeLabel, StateBadges, Time } from "../../components/Badges";
import type { Card } from "../../lib/results";
import { memoryHref } from "../../lib/router";
import { compare, type Piece } from "./words";

/** Two memories next to each other, with the words that differ marked. */
export function Sides({ earlier, later, names = ["Old", "New"] }: { earlier: Card; later: Card; names?: string[] }) {
  const [before, after] = useMemo(() => compare(earlier.opening, later.opening), [earlier.opening, later.opening]);
  return (
    <div class="sides">
      <Side name={names[0]} card={earlier} pieces={before} />
      <Side name={names[1]} card={later} pieces={after} />
    </div>
  );
}

export function Side({ name, card, pieces }: { name?: string; card: Card; pieces?: Piece[] }) {
  return (
    <div class="side">
      <div class="row meta">
        {name && <strong>{name}</strong>}
        <ScopeLabel scope={card.scope} namespace={card.namespace} />
        <Time at={card.updated_at} />
        <StateBadges card={card} />
        <a href={memoryHref(card.id)}>Open</a>
      </div>
      {card.title && <h3 dir="auto">{card.title}</h3>}
      <p dir="auto">
        {pieces?.map(({ text, differs }, place) => (differs ? <mark key={place}>{text}</mark> : text)) ?? card.opening}
      </p>
    </div>
  );
}
