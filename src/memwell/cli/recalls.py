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
    mute: Annotated[str | None, Parameter(help="The id of a memory that hooks are to leave out.")] = None,
    unmute: Annotated[str | None, Parameter(help="The id of a memory that hooks may show again.")] = None,
    db: Db = None,
    json: Json = False,
) -> None:
    """Show what hooks put before agents: when, why, and at what cost in tokens."""
    from memwell.operations.recall import receipts

    if mute and unmute:
        raise InvalidInput("Give --mute or --unmute, not both.")
    with Session(db) as session:
        if mute or unmute:
            muted = session.run(receipts.mute, id=mute or unmute, muted=bool(mute))
            verdict = "leave out {}; searches still find it" if mute else "may show {} again"
            output.report(muted, f"Hooks {verdict.format(output.short_id(muted['id']))}.", json=json)
            return
        result = session.run(receipts.list_recalls, limit=limit, offset=offset, namespace=namespace)
    if json:
        output.say(output.as_json(result))
        return
    rows = []
    for recall in result["recalls"]:
        when = recall["at"][5:16].replace("T", " ")
        rest = recall["tokens"] - sum(memory["tokens"] for memory in recall["memories"])
        answerer = {"server": "a server", "team": "the team's server"}.get(recall["route"], "keywords")
        route = f"answered by {answerer}"
        rows.append((when, recall["hook"], "", str(rest), f"{recall['also']} ({route})"))
        for memory in recall["memories"]:
            reason = f"{memory['reason']}, muted now" if memory["muted"] else memory["reason"]
            what = f"{memory['label']} ({reason})"
            rows.append((when, recall["hook"], output.short_id(memory["id"]), str(memory["tokens"]), what))
    output.table(("When (UTC)", "Hook", "Id", "Tokens", "What, and why"), rows)
    week = result["last_7_days"].values()
    times, tokens = sum(one["times"] for one in week), sum(one["tokens"] for one in week)
    if rows:
        output.note(f"In the last 7 days: {output.counted(times, 'injection', 'injections')}, about {tokens:,} tokens.")
    else:
        output.note("No hook has shown anything yet. `memwell doctor` checks that they are set up.")
