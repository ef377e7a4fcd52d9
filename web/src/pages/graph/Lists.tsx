import { Data } from "../../components/Data";
import { memoryPath } from "../../lib/api";
import { count, label, number } from "../../lib/format";
import type { GraphData, Neighbours as Linked, SearchCards } from "../../lib/results";
import { useNamespace, useParams, withQuery } from "../../lib/router";
import { useData } from "../../lib/useData";
import { themeColour } from "./painter";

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

export function Themes({ data: { themes, nodes } }: { data: GraphData }) {
  if (!themes.length) return <p class="meta">There are too few related notes to form a theme.</p>;
  return (
    <section class="themes" aria-label="Themes">
      {themes.map((name, theme) => {
        const members = nodes.filter((node) => node.theme === theme);
        return (
          <details key={theme}>
            <summary>
              <i style={{ background: themeColour(theme) }} /> <span dir="auto">{name}</span>{" "}
              <span class="meta">{number(members.length)}</span>
            </summary>
            <ul class="list">
              {members.slice(0, 20).map(({ id, label }) => (
                <Choice key={id} id={id} text={label} />
              ))}
            </ul>
          </details>
        );
      })}
    </section>
  );
}

const inWords = (relation: string): string => RELATIONS[relation] ?? relation.replaceAll("_", " ");
