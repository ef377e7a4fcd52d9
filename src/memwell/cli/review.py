"""Listing the cases that need a person, and settling them."""

import re
import shlex
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from memwell.cli import output
from memwell.cli.archive_notes import mention_corrections
from memwell.cli.session import Db, Json, Limit, Offset, OnlyNamespace, Session
from memwell.errors import InvalidInput

if TYPE_CHECKING:
    from memwell.operations.views.review import CasePage, FullCase
from memwell.text.diffs import first_difference

Kind = Literal["conflict", "earlier_merge", "vault_clash", "forgotten_and_edited", "stale", "near_duplicate"]

_EXCERPT = 400


def review(
    case: Annotated[str | None, Parameter(help="The id of a case to settle.")] = None,
    /,
    *,
    keep: Annotated[str | None, Parameter(help="The verdict. The list shows those that each case takes.")] = None,
    seen: Annotated[
        str | None, Parameter(help="The versions that were listed, such as 1,3. A verdict on older ones is refused.")
    ] = None,
    kind: Annotated[Kind | None, Parameter(help="List only this kind.")] = None,
    namespace: OnlyNamespace = None,
    limit: Limit = 20,
    offset: Offset = 0,
    db: Db = None,
    json: Json = False,
) -> None:
    """List what Memwell cannot decide by itself, with the commands that settle each case."""
    from memwell.operations.views.review import list_cases, settle_case

    if (case is None) != (keep is None) or (seen and case is None):
        raise InvalidInput("To settle a case, give its id and --keep. `memwell review` lists the commands for each.")
    if seen is not None and not re.fullmatch(r"[0-9]{1,9}(,[0-9]{1,9})?", seen):
        raise InvalidInput("--seen takes one version, or two with a comma between them, such as 1,3.")
    # A URL may hold a password, so it is not printed.
    same_store = f" --db {shlex.quote(db)}" if db and "://" not in db else ""
    with Session(db) as session:
        if case is None:
            page = session.run(list_cases, kind=kind, namespace=namespace, limit=limit, offset=offset)
            if json:
                output.say(output.as_json(page))
            else:
                _say_page(page, same_store)
                has_corrections = not (kind or namespace) and mention_corrections(session)
                if not (page["total"] or has_corrections):
                    output.note("Nothing to review.")
            return
        versions = [int(number) for number in seen.split(",")] if seen else None
        result = session.run(settle_case, id=case, keep=keep, seen=versions)
    if json:
        output.say(output.as_json(result))
    elif retired := result["retired"]:
        short = output.short_id(retired)
        output.say(f"Settled, and retired {short}. `memwell forget --undo {short}{same_store}` brings it back.")
    else:
        output.say("Settled.")


def _say_page(page: "CasePage", same_store: str) -> None:
    for case in page["items"]:
        _say_case(case, same_store)
    if not page["total"]:
        return
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in page["counts"].items() if count)
    output.note(f"{output.counted(page['total'], 'open case', 'open cases')}: {kinds}.")
    if page["has_more"]:
        output.note(f"For the next page, add --offset {page['offset'] + len(page['items'])}.")


def _say_case(case: "FullCase", same_store: str) -> None:
    output.say(f"{case['id']}  {case['kind']}: {output.one_line(case['description'])}")
    sides = case["memories"]
    # Of long texts, the part where they begin to differ is shown.
    excerpts = first_difference(sides[0]["content"], sides[-1]["content"], _EXCERPT)
    if len(sides) == 1 or sides[0]["content"] == sides[-1]["content"]:
        opening = sides[0]["content"][:_EXCERPT] + "…" * (len(sides[0]["content"]) > _EXCERPT)
        excerpts = opening, opening
    for side, excerpt in zip(sides, excerpts, strict=False):
        about = [output.short_id(side["id"]), side["namespace"], side["updated_at"][:10], side["title"]]
        if side["valid_to"]:
            about.append("retired")
        output.say(f"  {side['role']}: {output.one_line(', '.join(filter(None, about)))}")
        for line in excerpt.splitlines():
            output.say(f"    | {line}")
    for name, values in case.get("fields", {}).items():
        live, other = (output.one_line(output.as_json(value))[:_EXCERPT] for value in values.values())
        output.say(f"  {name}: {live} (live), {other} (other)")
    width = max(len(verdict["effect"]) for verdict in case["verdicts"]) + 1
    for verdict in case["verdicts"]:
        output.say(f"  {verdict['effect'] + ':':<{width}}  {verdict['command']}{same_store}")
    output.say()
