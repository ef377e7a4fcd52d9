import { Data } from "../../components/Data";
import { memoryPath } from "../../lib/api";
import { count, label, number } from "../../lib/format";
import type { Neighbours as Linked, SearchCards } from "../../lib/results";
import { useNamespace, useParams, withQuery } from "../../lib/router";
import { useData } from "../../lib/useData";

const RELATIONS: Partial<Record<string, string>> = {
  similar_to: "similar",
  co_occurs: "names the same thing",
  links_to: "linked",
};

function Choice({ id, text, why }: { id: string; text: string; why?: string }) {
  return (
    <li>
      <a class="memory-link" dir="auto" href={withQuery("/graph", { ...useParams(), q: null, note: id })} data-row>
        {text}
      </a>
      {why && <span class="meta">{why}</span>}
    </li>
  );
}

export function Matches({ query }: { query: string }) {
  return (
    <Data of={useData<SearchCards>("/search", { q: query, namespace: useNamespace(), limit: 10 })}>
      {({ results }) =>
        results.length ? (
          <ul class="list" aria-label="Matches">
            {results.map((hit) => (
              <Choice key={hit.id} id={hit.parent_id ?? hit.id} text={label(hit)} />
            ))}
          </ul>
        ) : (
          <p class="meta">No note has these words.</p>
        )
      }
    </Data>
  );
}

export function Neighbours({ id }: { id: string }) {
  return (
    <Data of={useData<Linked>(`${memoryPath(id)}/neighbours`)}>
      {({ neighbours, total }) => (
        <div class="section">
          <p class="meta">
            {count(total, "neighbour")}
            {neighbours.length < total && `, of which these ${number(neighbours.length)} are the closest`}
          </p>
          {total > 0 && (
            <ul class="list" aria-label="Neighbours">
              {neighbours.map(({ id, label, relations }) => (
                <Choice key={id} id={id} text={label} why={relations.map(inWords).join(", ")} />
              ))}
            </ul>
          )}
        </div>
      )}
    </Data>
  );
}

const inWords = (relation: string): string => RELATIONS[relation] ?? relation.replaceAll("_", " ");
