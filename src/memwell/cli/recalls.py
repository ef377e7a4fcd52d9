"""What hooks have shown, and making them show less."""

from typing import Annotated

from cyclopts import Parameter

from memwell.cli import output
from memwell.cli.session import Db, Json, Offset, OnlyNamespace, Session
from memwell.errors import InvalidInput


def recalls(
    *,
    limit: Annotated[int, Parameter(alias="-n", help="The most injections to show, up to 200.")] = 20,
    offset: Offset = 0,
    namespace: OnlyNamespace = None,
    only_session: Annotated[str | None, Parameter(name="--session", help="Only this session.")] = None,
    trial: Annotated[str | None, Parameter(name="--try", help="Show what this prompt would recall.")] = None,
    unhelpful: Annotated[
        str | None, Parameter(help="With --try: the id of a memory that such prompts are not to recall.")
    ] = None,
    mute: Annotated[str | None, Parameter(help="The id of a memory that hooks are to leave out.")] = None,
    unmute: Annotated[str | None, Parameter(help="The id of a memory that hooks may show again.")] = None,
    db: Db = None,
    json: Json = False,
) -> None:
    """Show what hooks put before agents: when, why, and at what cost in tokens."""
    from memwell.operations.recall import receipts

    if mute and unmute:
        raise InvalidInput("Give --mute or --unmute, not both.")
    if unhelpful and not trial:
        raise InvalidInput("Give the prompt with --try.")
    with Session(db) as session:
        if trial:
            _try(session, trial, namespace, unhelpful, json=json)
            return
        if mute or unmute:
            muted = session.run(receipts.mute, id=mute or unmute, muted=bool(mute))
            verdict = "leave out {}; searches still find it" if mute else "may show {} again"
            output.report(muted, f"Hooks {verdict.format(output.short_id(muted['id']))}.", json=json)
            return
        result = session.run(
            receipts.list_recalls, limit=limit, offset=offset, namespace=namespace, session=only_session
        )
    if json:
        output.say(output.as_json(result))
        return
    rows = []
    for recall in result["recalls"]:
        when = recall["at"][5:16].replace("T", " ")
        rest = recall["tokens"] - sum(memory["tokens"] for memory in recall["memories"])
        answerer = {"server": "a server", "team": "the team's server"}.get(recall["route"], "keywords")
        route = f"answered by {answerer}"
        asked = f"For “{recall['asked']}”: " if recall["asked"] else ""
        erased = ", and what has been erased since" if recall["erased_tokens"] else ""
        rows.append((when, recall["hook"], "", str(rest), f"{asked}{recall['also']}{erased} ({route})"))
        for memory in recall["memories"]:
            reason = f"{memory['reason']}, muted now" if memory["muted"] else memory["reason"]
            what = f"{memory['shown'] or memory['label']} ({reason})"
            rows.append((when, recall["hook"], output.short_id(memory["id"]), str(memory["tokens"]), what))
    output.table(("When (UTC)", "Hook", "Id", "Tokens", "What, and why"), rows)
    week = result["last_7_days"].values()
    times, tokens = sum(one["times"] for one in week), sum(one["tokens"] for one in week)
    if rows:
        output.note(f"In the last 7 days: {output.counted(times, 'injection', 'injections')}, about {tokens:,} tokens.")
    else:
        output.note("No hook has shown anything yet. `memwell doctor` checks that they are set up.")


def _try(session: Session, prompt: str, namespace: str | None, unhelpful: str | None, *, json: bool) -> None:
    from memwell.operations.recall import tuning

    trial = session.run(tuning.try_prompt, text=prompt, namespace=namespace)
    if unhelpful:
        marked = session.run(tuning.mark_unhelpful, id=unhelpful, text=prompt, namespace=trial["namespace"])
        undo = f"`memwell undo {marked['action']}` takes that back."
        output.report(marked, f"Such prompts no longer recall {output.short_id(marked['id'])}. {undo}", json=json)
        return
    lines = [f"Recalled, for about {trial['tokens']:,} tokens:" if trial["recalled"] else "Nothing would be recalled."]
    lines += [f"  {one['shown']}\n    Why: {one['reason']}" for one in trial["recalled"]]
    lines += ["Just missed:"] if trial["missed"] else []
    lines += [f"  {output.short_id(one['id'])}  {one['label']}\n    {one['reason']}" for one in trial["missed"]]
    output.report(trial, "\n".join(lines), json=json)
