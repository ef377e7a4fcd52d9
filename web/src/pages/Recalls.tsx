import "./recalls/recalls.css";
import { Data } from "../components/Data";
import { Notice } from "../components/Notice";
import { Empty, Page, Section } from "../components/Page";
import { usePaging } from "../components/Pager";
import { count, number } from "../lib/format";
import { ROW_KEYS, useShortcuts } from "../lib/keys";
import type { Receipts } from "../lib/results";
import { href, useParams } from "../lib/router";
import { useData } from "../lib/useData";
import { OCCASIONS, Session } from "./recalls/Session";
import { TryPrompt } from "./recalls/TryPrompt";

const PER_PAGE = 20;

/** Press a control of the row that has the focus. */
const press = (control: string) => () =>
  document.activeElement?.closest(".recall li")?.querySelector<HTMLElement>(control)?.click();

export function Recalls() {
  const { namespace, session } = useParams();
  const paging = usePaging(PER_PAGE);
  const page = paging.offset / PER_PAGE + 1;
  const receipts = useData<Receipts>("/recalls", { namespace, session, ...paging });
  useShortcuts([
    ...ROW_KEYS,
    { keys: "m", label: "Mute or unmute", run: press(".mute") },
    { keys: "e", label: "Edit", run: press(".edit") },
  ]);
  return (
    <Page title="Recalls" lead="What the hooks put before your agents, why, and at what cost.">
      <TryPrompt />
      {session && (
        <Notice action={<a href={href("/recalls")}>Show every session</a>}>Only the session {session}.</Notice>
      )}
      <Data of={receipts}>
        {({ recalls, last_7_days }) =>
          recalls.length || page > 1 ? (
            <>
              <Week totals={last_7_days} />
              {[...new Set(recalls.map((recall) => recall.session))].map((id) => (
                <Session key={id} id={id} receipts={recalls.filter((recall) => recall.session === id)} />
              ))}
              {!recalls.length && <Empty title="No older recalls">They are kept for 90 days.</Empty>}
              <div class="row">
                {page > 1 && (
                  <a class="button" href={href("/recalls", { session, page: page - 1 })} onClick={() => scrollTo(0, 0)}>
                    Newer
                  </a>
                )}
                {recalls.length === PER_PAGE && (
                  <a class="button" href={href("/recalls", { session, page: page + 1 })} onClick={() => scrollTo(0, 0)}>
                    Older
                  </a>
                )}
              </div>
            </>
          ) : (
            <Empty title="Nothing has been recalled yet">
              Run <code>memwell init</code> to install the hooks, and start a session of your agent. Whatever they tell
              it is listed here.
            </Empty>
          )
        }
      </Data>
    </Page>
  );
}

function Week({ totals }: { totals: Receipts["last_7_days"] }) {
  const all = Object.values(totals).reduce((sum, one) => sum + one.tokens, 0);
  return (
    <Section title="The last 7 days" aside={`About ${count(all, "token")} in all`}>
      <dl class="week">
        {Object.entries(OCCASIONS).map(([hook, occasion]) => (
          <div key={hook} class="panel">
            <dt class="meta">{occasion}</dt>
            <dd>
              <strong>{number(totals[hook]?.tokens ?? 0)}</strong>{" "}
              <span class="meta">tokens, {count(totals[hook]?.times ?? 0, "time")}</span>
            </dd>
          </div>
        ))}
      </dl>
    </Section>
  );
}
