import type { Card } from "../lib/results";
import "./browse.css";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { ScopeLabel, StateBadges, Tags, Time } from "../components/Badges";
import { Data } from "../components/Data";
import { Filters, isFiltered, setFilter, useFilters } from "../components/Filters";
import { MemoryLink } from "../components/MemoryList";
import { Meter } from "../components/Meter";
import { NoMemories } from "../components/NoMemories";
import { Empty, Page } from "../components/Page";
import { Pager, usePaging } from "../components/Pager";
import { Select } from "../components/Select";
import { label, number } from "../lib/format";
import { ROW_KEYS, useShortcuts } from "../lib/keys";
import { useParams } from "../lib/router";
import { useData } from "../lib/useData";
import { BulkActions } from "./browse/BulkActions";

export function Browse() {
  const { namespace, state, sort_by, sort_order } = useParams();
  const filters = useFilters(["state"]);
  const paging = usePaging(25);
  const page = useData<{ items: Card[]; total: number }>("/memories", {
    namespace,
    sort_by,
    sort_order,
    ...filters,
    ...paging,
  });
  // The choice lasts from page to page, but not to another list.
  const [selected, select] = useState(new Set<string>());
  useLayoutEffect(() => select(new Set()), [namespace, JSON.stringify(filters)]);
  useShortcuts([...ROW_KEYS, { keys: "x", label: "Select or deselect", run: toggleFocusedRow }]);
  return (
    <Page title="Browse">
      <Filters values={filters}>
        <Select
          label="State"
          value={state ?? "live"}
          options={["live", "pinned", "muted", "stale", "expired", "retired"]}
          onChange={(value) => setFilter({ state: value === "live" ? null : value })}
        />
      </Filters>
      <Data of={page}>
        {({ items, total }) =>
          total ? (
            <>
              <BulkActions ids={[...selected]} onDone={() => select(new Set())} />
              <Table cards={items} selected={selected} onSelect={select} />
              <Pager {...paging} total={total} />
            </>
          ) : isFiltered(filters) ? (
            <Empty title="No memory fits these filters">Change or clear them to see more.</Empty>
          ) : (
            <NoMemories />
          )
        }
      </Data>
    </Page>
  );
}

const toggleFocusedRow = () => document.activeElement?.closest("tr")?.querySelector("input")?.click();

interface TableProps {
  cards: Card[];
  selected: Set<string>;
  onSelect: (ids: Set<string>) => void;
}

function Table({ cards, selected, onSelect }: TableProps) {
  const box = (name: string, ids: string[]) => (
    <input
      type="checkbox"
      aria-label={name}
      checked={ids.length > 0 && ids.every((id) => selected.has(id))}
      onChange={({ currentTarget: { checked } }) =>
        onSelect(new Set(checked ? [...selected, ...ids] : [...selected].filter((id) => !ids.includes(id))))
      }
    />
  );
  return (
    <table class="browse" aria-label="Memories">
      <thead>
        <tr>
          <SortHeader name="Title" by="title" first="asc">
            {box(
              "Select all on this page",
              cards.map((card) => card.id),
            )}
          </SortHeader>
          <th class="unsorted">Scope</th>
          <th class="unsorted">Type</th>
          <th class="unsorted">Tags</th>
          <SortHeader name="Importance" by="importance_score" />
          <th class="unsorted" title="How far it can be trusted, from its confidence, verification, source and use">
            Grounded
          </th>
          <SortHeader name="Reads" by="access_count" />
          <SortHeader name="Updated" by="updated_at" />
        </tr>
      </thead>
      <tbody>
        {cards.map((card) => (
          <tr key={card.id}>
            <td>
              <div class="title">
                {box(`Select ${label(card)}`, [card.id])}
                <MemoryLink card={card} />
                <StateBadges card={card} />
              </div>
            </td>
            <td>
              <ScopeLabel scope={card.scope} namespace={card.namespace} />
            </td>
            <td class="clip" dir="auto">
              {card.document_type}
            </td>
            <td>{card.tags.length > 0 && <Tags tags={card.tags} most={2} />}</td>
            <td data-name="Importance">
              <Meter share={card.importance} />
            </td>
            <td data-name="Grounded">
              <Meter share={card.groundedness} />
            </td>
            <td data-name="Reads" class="numeric">
              {number(card.access_count)}
            </td>
            <td class="numeric">
              <Time at={card.updated_at} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

interface SortProps {
  name: string;
  by: string;
  first?: "asc" | "desc";
  children?: ComponentChildren;
}

function SortHeader({ name, by, first = "desc", children }: SortProps) {
  const { sort_by = "updated_at", sort_order = "desc" } = useParams();
  const isAscending = sort_order === "asc";
  const isSorted = sort_by === by;
  const next = isSorted ? (isAscending ? "desc" : "asc") : first;
  return (
    <th aria-sort={isSorted ? (isAscending ? "ascending" : "descending") : undefined}>
      {children}
      <button type="button" class="quiet" onClick={() => setFilter({ sort_by: by, sort_order: next })}>
        {name}
        {isSorted && <span aria-hidden="true">{isAscending ? "↑" : "↓"}</span>}
      </button>
    </th>
  );
}
