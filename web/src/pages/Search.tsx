import type { SearchCard, SearchCards } from "../lib/results";
import "./search.css";
import { useContext } from "preact/hooks";
import { ArchiveHits } from "../components/ArchiveHits";
import { Badge, ScopeLabel, StateBadges, Tags, Time } from "../components/Badges";
import { Data } from "../components/Data";
import { Filters, isFiltered, setFilter, useFilters, useFollowing } from "../components/Filters";
import { MemoryLink } from "../components/MemoryList";
import { Empty, Page } from "../components/Page";
import { Pager, usePaging } from "../components/Pager";
import { QueryField } from "../components/QueryField";
import { Select } from "../components/Select";
import { ChoicesContext } from "../lib/choices";
import { count, endOfDay } from "../lib/format";
import { ROW_KEYS, useShortcuts } from "../lib/keys";
import { href, memoryHref, useNamespace, useParams } from "../lib/router";
import { useData } from "../lib/useData";

const MATCHED_BY = {
  hybrid: "Found by its words and its meaning",
  vector: "Found by its meaning",
  keyword: "Found by its words",
};

export function Search() {
  const { q = "", namespace, mode, as_of, within } = useParams();
  const choices = useContext(ChoicesContext);
  const filters = useFilters(["mode", "as_of"]);
  const paging = usePaging(20);
  const asked = { q, within, namespace, ...filters, ...paging, as_of: as_of && endOfDay(as_of) };
  const found = useData<SearchCards>(q.trim() ? "/search" : null, asked);
  useShortcuts(ROW_KEYS);
  return (
    <Page title="Search">
      <QueryField query={q} label="Search memories" />
      <Filters values={filters} withoutCommon={Boolean(within)}>
        {(choices?.has_archive || within) && (
          <Select
            label="Search in"
            none="notes"
            value={within}
            options={["sessions", "commits"]}
            onChange={(value) => setFilter({ within: value })}
          />
        )}
        <Select
          label="Match by"
          none="Any match"
          value={mode}
          options={["keyword", "vector"]}
          onChange={(value) => setFilter({ mode: value })}
        />
        <label>
          As of
          <input
            type="date"
            max="9999-12-31"
            ref={useFollowing("as_of")}
            // A year passes through 0002, 0020 and 0202 while it is typed.
            onChange={({ currentTarget: { value } }) => value.startsWith("0") || setFilter({ as_of: value })}
          />
        </label>
      </Filters>
      {q.trim() ? (
        <Data of={found}>
          {({ results, archived, total, no_good_match, suggestions }) =>
            archived ? (
              <>
                {no_good_match && (
                  <div role="status">
                    <Empty title="No good match in the archive">Try other words.</Empty>
                  </div>
                )}
                <ArchiveHits hits={archived} />
                <Pager {...paging} total={total} />
              </>
            ) : (
              <>
                <Suggestions queries={suggestions} />
                {no_good_match && !paging.offset ? (
                  <NothingKnown hits={results} hasFilters={isFiltered(filters)} />
                ) : (
                  <>
                    <Hits hits={results} />
                    <Pager {...paging} total={total} />
                  </>
                )}
              </>
            )
          }
        </Data>
      ) : (
        <Empty title="Ask what your agent would ask">
          Type a question, a name or an error message. Pick a date to see what was known on that day.
        </Empty>
      )}
    </Page>
  );
}

function Suggestions({ queries }: { queries: string[] }) {
  if (!queries.length) return null;
  return (
    <div class="row suggestions">
      <span class="meta">Suggestions</span>
      {queries.map((q) => (
        <button key={q} type="button" onClick={() => setFilter({ q })}>
          <bdi class="clip">{q}</bdi>
        </button>
      ))}
    </div>
  );
}

function NothingKnown({ hits, hasFilters }: { hits: SearchCard[]; hasFilters: boolean }) {
  return (
    <>
      <div role="status">
        <Empty title="Nothing known about this">
          {hasFilters ? "Try it without the filters, or in other words." : "Try other words."} If it is worth knowing,
          tell your agent, or <a href={href("/new")}>write a note</a>.
        </Empty>
      </div>
      {hits.length > 0 && (
        <details class="weak-hits">
          <summary class="muted">{count(hits.length, "weak match", "weak matches")}</summary>
          <Hits hits={hits} />
        </details>
      )}
    </>
  );
}

const passageOf = (hit: SearchCard) => hit.passage.map(({ text, is_match }) => (is_match ? <mark>{text}</mark> : text));

function Hits({ hits }: { hits: SearchCard[] }) {
  const namespace = useNamespace();
  return (
    <ol class="list hits" aria-label="Results">
      {hits.map((hit) => (
        <li key={hit.id}>
          {hit.title ? (
            <MemoryLink card={hit} />
          ) : (
            <a class="memory-link untitled" dir="auto" href={memoryHref(hit.id)} data-row>
              {passageOf(hit)}
            </a>
          )}
          <span class="row">
            <StateBadges card={hit} />
            {namespace && !hit.namespace && (
              <Badge title={`Applies everywhere, not only in ${namespace}`}>global</Badge>
            )}
            <Badge tone={hit.confidence === "high" ? "good" : undefined}>{hit.confidence} confidence</Badge>
            <Badge title={MATCHED_BY[hit.match_type]}>{hit.match_type}</Badge>
          </span>
          {hit.title && <p dir="auto">{passageOf(hit)}</p>}
          <div class="row meta">
            <ScopeLabel scope={hit.scope} namespace={hit.namespace} />
            {hit.document_type && <bdi>{hit.document_type}</bdi>}
            <Time at={hit.updated_at} />
            {hit.parent_id && (
              <a dir="auto" href={memoryHref(hit.parent_id)}>
                {hit.location ?? "Part of a document"}
              </a>
            )}
            {hit.possibly_outdated_by && (
              <a href={memoryHref(hit.possibly_outdated_by)}>A newer memory may replace this</a>
            )}
            <Tags tags={hit.tags} most={5} />
          </div>
        </li>
      ))}
    </ol>
  );
}
