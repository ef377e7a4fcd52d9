"""Showing a case on the terminal, and walking through them with a key for each verdict."""

from typing import TYPE_CHECKING

import click

from memwell.cli import output
from memwell.cli.session import Session
from memwell.errors import NotFound, VersionConflict
from memwell.text.diffs import first_difference

if TYPE_CHECKING:
    from memwell.operations.upkeep.inbox import FullCase

_EXCERPT = 400
_DIFF_LINES = 30


def say_case(case: "FullCase") -> None:
    output.say(f"{case['id']}  {case['kind']}: {output.one_line(case['description'])}")
    if "proposal" in case:
        output.say(f"  It would hold in {case['proposal']['project'] or 'every project'}:")
        output.say(f"    | {output.one_line(case['proposal']['text'])}")
    else:
        _say_sides(case)
    for name, values in case.get("fields", {}).items():
        live, other = (output.one_line(output.as_json(value))[:_EXCERPT] for value in values.values())
        output.say(f"  {name}: {live} (live), {other} (other)")
    for change in case.get("code", ()):
        output.say(f"  {output.one_line(change['path'])}: {change['status']}")
        lines = (change["diff"] or "").splitlines()
        for line in lines[:_DIFF_LINES] + ["…"] * (len(lines) > _DIFF_LINES):
            output.say(f"    {line}")
    if "caution" in case:
        output.say(f"  Take care: {case['caution']}")


def _say_sides(case: "FullCase") -> None:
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


def walk(session: Session, kind: str | None, namespace: str | None) -> None:
    """The list is read anew after each key, since one verdict can close other cases."""
    from memwell.operations.upkeep.inbox import list_cases, settle_case
    from memwell.operations.upkeep.undoing import undo_action

    skipped = 0
    actions: list[str] = []
    while True:
        page = session.run(list_cases, kind=kind, namespace=namespace, limit=1, offset=skipped)
        if not (page["items"] or actions):
            break
        case = page["items"][0] if page["items"] else None
        verdicts = {str(number): verdict for number, verdict in enumerate(case["verdicts"] if case else (), 1)}
        output.say(f"\nCase {skipped + 1:,} of {page['total']:,}" if case else "\nThat was the last case.")
        if case:
            say_case(case)
        for number, verdict in verdicts.items():
            output.say(f"  [{number}] {verdict['label']}. {verdict['effect']}.")
        others = {"s": "skip"} if case else {}
        others |= {"u": "undo", "q": "quit"} if actions else {"q": "quit"}
        output.say("  " + "  ".join(f"[{key}] {name}" for key, name in others.items()))
        key = _read_key({*verdicts, *others})
        if key == "q":
            break
        skipped += key == "s"
        try:
            if key == "u":
                output.say(f"Undone: {session.run(undo_action, id=actions.pop())['description']}.")
            elif case and key in verdicts:
                keep, seen = verdicts[key]["keep"], case["seen"]
                actions.append(session.run(settle_case, id=case["id"], keep=keep, seen=seen)["action"])
        except (NotFound, VersionConflict) as error:
            output.note(str(error))
    if actions:
        output.say(f"Settled {output.counted(len(actions), 'case', 'cases')}. `memwell undo` takes back the last one.")
    elif not page["total"]:
        output.say("Nothing to review.")


def _read_key(keys: set[str]) -> str:
    try:
        while (key := click.getchar()[:1].lower()) not in keys:
            if not key:
                return "q"
    except EOFError:
        return "q"
    return key
