import "./archive.css";
import { KeepAsNote } from "../../components/ArchiveHits";
import { Time } from "../../components/Badges";
import { confirm } from "../../components/Confirm";
import { Data } from "../../components/Data";
import { Page } from "../../components/Page";
import { refresh, request } from "../../lib/api";
import { count } from "../../lib/format";
import type { Opened, Removed, Turn } from "../../lib/results";
import { href, navigate, useParams } from "../../lib/router";
import { toast } from "../../lib/toasts";
import { useAction } from "../../lib/useAction";
import { useData } from "../../lib/useData";

const SPEAKERS: Record<Turn["kind"], string> = {
  user: "You",
  agent: "Agent",
  ran: "Ran",
  failed: "Failed",
  edited: "Edited",
  commit: "Commit",
  output: "Output",
};

/** A commit, or a session around a hit. Its text is untrusted, so it is never read as Markdown. */
export function Item({ id }: { id: string }) {
  const opened = useData<Opened>(`/archive/items/${encodeURIComponent(id)}`, { page: useParams().page });
  const item = opened.data;
  const turn = (label: string, page: number | undefined) =>
    page !== undefined && (
      <a class="button" href={href("/archive", { item: id, page })}>
        {label}
      </a>
    );
  return (
    <Page title={item?.title || "Archive"} lead={item && <About {...item} />} actions={item && <Actions {...item} />}>
      <Data of={opened}>
        {({ turns, message, files, file_count, earlier_page, later_page }) => (
          <>
            <div class="row">{turn("Earlier", earlier_page)}</div>
            {message && <pre class="commit-message">{message}</pre>}
            {turns && (
              <ol class="list turns" aria-label="Turns">
                {turns.map(({ kind, text, is_hit, is_continued }) => (
                  <li class={kind} aria-current={is_hit}>
                    <span class="meta">{!is_continued && SPEAKERS[kind]}</span>
                    <p dir="auto">{text}</p>
                  </li>
                ))}
              </ol>
            )}
            <div class="row">{turn("Later", later_page)}</div>
            {file_count > 0 && (
              <p class="meta">
                {count(file_count, "file")}: {files.join(", ")}
              </p>
            )}
          </>
        )}
      </Data>
    </Page>
  );
}

function About({ commit, agent, author, namespace, created_at }: Opened) {
  const what = commit ? `Commit ${commit.slice(0, 12)}${author ? ` by ${author}` : ""}` : `A session with ${agent}`;
  return (
    <>
      {what}
      {namespace && ` in ${namespace}`}, <Time at={created_at} />
    </>
  );
}

function Actions({ id, session_id }: Opened) {
  const [run] = useAction();
  const erase = (body: object) => request<Removed>("/api/dashboard/archive/forget", { method: "POST", body });

  async function forget(what: object) {
    const { parts, commits } = await erase({ ...what, dry_run: true });
    const title = `Forget ${commits ? "this commit" : `${count(parts, "part")} of this session`}?`;
    const body = "The archive loses it for good. Your agent's own transcripts and your git history are not touched.";
    if (!(await confirm({ title, body, action: "Forget" }))) return;
    await erase(what);
    navigate(href("/archive"), { replace: true });
    refresh();
    toast("Forgotten.");
  }

  return (
    <>
      <KeepAsNote id={id} />
      <button type="button" class="danger" onClick={() => run(() => forget({ id }))}>
        {session_id ? "Forget this part" : "Forget it"}
      </button>
      {session_id && (
        <button type="button" class="danger" onClick={() => run(() => forget({ session: session_id }))}>
          Forget the session
        </button>
      )}
    </>
  );
}
