import { useContext } from "preact/hooks";
import { ArchiveHits } from "../components/ArchiveHits";
import { Data } from "../components/Data";
import { setFilter } from "../components/Filters";
import { Empty, Page } from "../components/Page";
import { Pager, usePaging } from "../components/Pager";
import { QueryField } from "../components/QueryField";
import { Select } from "../components/Select";
import { ChoicesContext } from "../lib/choices";
import { ROW_KEYS, useShortcuts } from "../lib/keys";
import type { SearchCards } from "../lib/results";
import { useParams } from "../lib/router";
import { useData } from "../lib/useData";
import { Item } from "./archive/Item";

export function Archive() {
  const { item } = useParams();
  if (useContext(ChoicesContext)?.has_archive === false) {
    return (
      <Page title="Archive">
        <Empty title="No archive to show">
          <code>memwell archive</code> reads your past sessions and commits. They are shown only on your own machine, at
          the address that <code>memwell ui</code> prints.
        </Empty>
      </Page>
    );
  }
  return item ? <Item id={item} /> : <Finder />;
}

function Finder() {
  const { q = "", namespace, within = "sessions" } = useParams();
  const paging = usePaging(20);
  const found = useData<SearchCards>(q.trim() ? "/search" : null, { q, within, namespace, ...paging });
  useShortcuts(ROW_KEYS);
  const actions = (
    <Select
      label="Search in"
      value={within}
      options={["sessions", "commits"]}
      onChange={(to) => setFilter({ within: to })}
    />
  );
  return (
    <Page title="Archive" lead="Your past sessions and commits. They stay on this machine." actions={actions}>
      <QueryField query={q} label={`Search past ${within}`} />
      {q.trim() ? (
        <Data of={found}>
          {({ archived = [], total, no_good_match }) => (
            <>
              {no_good_match && <Empty title="No good match in the archive">Try other words.</Empty>}
              <ArchiveHits hits={archived} />
              {total > 0 && <Pager {...paging} total={total} />}
            </>
          )}
        </Data>
      ) : (
        <Empty title="Find how something was done before">Type a task, a file's name or an error message.</Empty>
      )}
    </Page>
  );
}
