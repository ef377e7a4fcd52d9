"""Listing the cases that need a person, and settling them."""

import re
import shlex
import sys
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from memwell.cli import output
from memwell.cli.archive_notes import mention_corrections
from memwell.cli.cases import say_case, walk
from memwell.cli.session import Db, Json, Limit, Offset, OnlyNamespace, Session
from memwell.errors import InvalidInput

if TYPE_CHECKING:
    from memwell.operations.upkeep.inbox import CasePage

Kind = Literal[
    "conflict",
    "earlier_merge",
    "vault_clash",
    "forgotten_and_edited",
    "stale",
    "near_duplicate",
    "code_changed",
    "proposed",
    "learned",
    "unused",
]


def review(
    case: Annotated[str | None, Parameter(help="The id of a case to settle.")] = None,
    /,
    *,
    keep: Annotated[str | None, Parameter(help="The verdict. The list shows those that each case takes.")] = None,
    seen: Annotated[
        str | None, Parameter(help="The versions that were listed, such as 1,3. A verdict on older ones is refused.")
    ] = None,
    listed: Annotated[bool, Parameter(name="--list", help="On a terminal too, only list the cases.")] = False,
    kind: Annotated[Kind | None, Parameter(help="List only this kind.")] = None,
    namespace: OnlyNamespace = None,
    limit: Limit = 20,
    offset: Offset = 0,
    db: Db = None,
    json: Json = False,
) -> None:
    """Go through what Memwell cannot decide by itself.

    On a terminal it shows one case at a time, and a key gives the verdict. Otherwise it lists the cases, with the
    commands that settle each.
    """
    from memwell.operations.upkeep.inbox import list_cases, settle_case

    if (case is None) != (keep is None) or (seen and case is None):
        raise InvalidInput("To settle a case, give its id and --keep. `memwell review` lists the commands for each.")
    if seen is not None and not re.fullmatch(r"[0-9]{1,9}(,[0-9]{1,9})?", seen):
        raise InvalidInput("--seen takes one version, or two with a comma between them, such as 1,3.")
    # A URL may hold a password, so it is not printed.
    same_store = f" --db {shlex.quote(db)}" if db and "://" not in db else ""
    with Session(db) as session:
        if case is None and not (json or listed or offset) and sys.stdin.isatty() and sys.stdout.isatty():
            walk(session, kind, namespace)
            return
        if case is None:
            page = session.run(list_cases, kind=kind, namespace=namespace, limit=limit, offset=offset)
            if json:
                output.say(output.as_json(page))
            else:
                _say_page(page, same_store)
                # The cases of a team come from its server, which has no archive.
                has_corrections = session.team and not (kind or namespace) and mention_corrections(session)
                if not (page["total"] or has_corrections):
                    output.note("Nothing to review.")
            return
        versions = [int(number) for number in seen.split(",")] if seen else None
        result = session.run(settle_case, id=case, keep=keep, seen=versions)
    retired = f", and retired {output.short_id(result['retired'])}" if result["retired"] else ""
    output.report(
        result, f"Settled{retired}. `memwell undo {result['action']}{same_store}` takes that back.", json=json
    )


def _say_page(page: "CasePage", same_store: str) -> None:
    for case in page["items"]:
        say_case(case)
        width = max(len(verdict["label"]) for verdict in case["verdicts"]) + 1
        for verdict in case["verdicts"]:
            output.say(f"  {verdict['label'] + ':':<{width}}  {verdict['command']}{same_store}")
        output.say()
    if not page["total"]:
        return
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in page["counts"].items() if count)
    output.note(f"{output.counted(page['total'], 'open case', 'open cases')}: {kinds}.")
    if page["has_more"]:
        output.note(f"For the next page, add --offset {page['offset'] + len(page['items'])}.")
