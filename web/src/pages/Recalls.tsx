import type { Injection, Receipts } from "../lib/results";
import "./recalls/recalls.css";
import { Badge, Time } from "../components/Badges";
import { Data } from "../components/Data";
import { MemoryLink } from "../components/MemoryList";
import { Empty, Page, Section } from "../components/Page";
import { usePaging } from "../components/Pager";
import { act } from "../lib/api";
import { count, number } from "../lib/format";
import { ROW_KEYS, useShortcuts } from "../lib/keys";
import { href, memoryHref, useNamespace } from "../lib/router";
import { attempt, toast } from "../lib/toasts";
import { useData } from "../lib/useData";

const PER_PAGE = 20;
const OCCASIONS: Partial<Record<string, string>> = {
  SessionStart: "At session start",
  UserPromptSubmit: "With a prompt",
  PreToolUse: "Before a tool",
  PostToolUseFailure: "After a failure",
};

/** Press a control of the row that has the focus. */
const press = (control: string) => () =>
  document.activeElement?.closest(".recall li")?.querySelector<HTMLElement>(control)?.click();

export function Recalls() {
  const paging = usePaging(PER_PAGE);
  const page = paging.offset / PER_PAGE + 1;
  const receipts = useData<Receipts>("/recalls", { namespace: useNamespace(), ...paging });
  useShortcuts([
    ...ROW_KEYS,
    { keys: "m", label: "Mute or unmute", run: press("button") },
    { keys: "e", label: "Edit", run: press(".edit") },
  ]);
  return (
    <Page title="Recalls" lead="What the hooks put before your agents, why, and at what cost.">
      <Data of={receipts}>
        {({ recalls, last_7_days }) =>
          recalls.length || page > 1 ? (
            <>
              <Week totals={last_7_days} />
              {recalls.map((recall) => (
                <Receipt key={`${recall.at} ${recall.session} ${recall.hook}`} {...recall} />
              ))}
              {!recalls.length && <Empty title="No older recalls">They are kept for 90 days.</Empty>}
              <div class="row">
                {page > 1 && (
                  <a class="button" href={href("/recalls", { page: page - 1 })} onClick={() => scrollTo(0, 0)}>
                    Newer
                  </a>
                )}
                {recalls.length === PER_PAGE && (
                  <a class="button" href={href("/recalls", { page: page + 1 })} onClick={() => scrollTo(0, 0)}>
                    Older
                  </a>
                )}
              </div>
            </>
          ) : (
            <Empty title="Nothing has been recalled yet">
              Run <code>memwell init</code> to install the hooks, and start a session of Claude Code. Whatever they tell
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

async function mute(id: string, muted: boolean): Promise<void> {
  await act(id, "mute", { muted });
  if (muted) toast("Muted. Hooks leave it out, and searches still find it.", { undo: () => mute(id, false) });
  else toast("Hooks may show it again.");
}

function Receipt({ at, hook, session, namespace, tokens, also, memories }: Injection) {
  const rest = tokens - memories.reduce((sum, memory) => sum + memory.tokens, 0);
  return (
    <article class="recall">
      <header class="row meta">
        <h2 title={hook}>{OCCASIONS[hook] ?? hook}</h2>
        <Time at={at} />
        {namespace && <bdi class="clip">{namespace}</bdi>}
        <span class="session" title={session}>
          session {session.slice(0, 8)}
        </span>
        <span class="numeric" title={`${number(rest)} of them for: ${also}`}>
          {count(tokens, "token")}
        </span>
      </header>
      <ul class="list">
        {memories.map(({ id, title, opening, reason, tokens: cost, muted }) => (
          <li key={id}>
            <div>
              <MemoryLink card={{ id, title, opening }} />
              <bdi class="meta">{reason}</bdi>
            </div>
            <span class="row meta">
              {muted && <Badge>muted</Badge>}
              <span class="numeric">{count(cost, "token")}</span>
              <button type="button" class="quiet" onClick={() => attempt(() => mute(id, !muted))}>
                {muted ? "Unmute" : "Mute"}
              </button>
              <a class="button edit" href={memoryHref(id, { edit: 1 })}>
                Edit
              </a>
            </span>
          </li>
        ))}
        {(also !== "frame" || !memories.length) && (
          <li class="meta">
            {count(rest, "token")} for the {also}
          </li>
        )}
      </ul>
    </article>
  );
}
