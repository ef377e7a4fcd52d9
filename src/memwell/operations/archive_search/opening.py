"""Opening a commit, or a place in a session with the turns around it."""

import re
from collections.abc import Iterator
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from memwell.errors import InvalidInput, NotFound
from memwell.operations.archive_search.access import Visible, visible
from memwell.operations.archive_search.shapes import UNTRUSTED, Archived, archived
from memwell.operations.core.context import Context
from memwell.operations.core.results import Reply
from memwell.storage.archive import items, lookup
from memwell.storage.archive.records import Stored
from memwell.text.times import to_iso

_PREFIXES = ("commit:", "session:")
_SHORTEST_PREFIXED, _SHORTEST_BARE = 4, 7
# A longer turn is cut into several, so a page holds at most 24,000 characters and every one is on some page.
_TURNS_ON_A_PAGE = 16
_TURN_CHARACTERS = 1_500
_TURNS_BEFORE_THE_HIT = 4
_MOST_FILES = 100
_FURTHEST_PAGE = 10_000


class Turn(TypedDict):
    kind: Literal["user", "agent", "ran", "failed", "edited", "commit", "output"]
    at: str
    text: str
    is_hit: NotRequired[bool]
    # It goes on from the turn before it.
    is_continued: NotRequired[bool]


class _Page(Reply):
    author: NotRequired[str]
    message: NotRequired[str]
    turns: NotRequired[list[Turn]]
    earlier_page: NotRequired[int]
    later_page: NotRequired[int]


class Opened(Archived, _Page):
    notice: str
    files: list[str]
    file_count: int


def is_archive_id(id: str) -> bool:
    return id.startswith(_PREFIXES)


def find_item(archive: Visible, id: str) -> Stored | None:
    """By an item's id, a commit's hash or a session's id, or by a beginning that only one has."""
    tx, projects = archive.tx, archive.projects
    bare = id.partition(":")[2] if is_archive_id(id) else id
    if len(bare) < (_SHORTEST_PREFIXED if is_archive_id(id) else _SHORTEST_BARE):
        sessions = items.by_key(tx, lookup.sessions_beginning(tx, bare, projects))
        return next((stored for stored in sessions.values() if stored.session == bare), None)
    prefixes = [prefix for prefix in _PREFIXES if id.startswith(prefix)] or _PREFIXES
    keys = []
    if re.fullmatch("[0-9a-fA-F]+", bare):
        keys = [key for prefix in prefixes for key in lookup.items_beginning(tx, prefix + bare.lower(), projects)]
    if not keys and "session:" in prefixes:
        keys = lookup.sessions_beginning(tx, bare, projects)
    if len(keys) > 1:
        raise InvalidInput(f"Several archived items begin with {id[:80]}. Give more of the id.")
    return items.by_key(tx, keys)[keys[0]] if keys else None


def open_item(context: Context, id: str, page: int) -> Opened:
    """Page 0 holds the item itself. Negative pages go back in its session, and positive ones on."""
    if abs(page) > _FURTHEST_PAGE:
        raise InvalidInput(f"`page` must be from -{_FURTHEST_PAGE} to {_FURTHEST_PAGE}.")
    with visible(context) as archive:
        stored = find_item(archive, id)
        if stored is None:
            raise NotFound("No archived session or commit has this id.") if is_archive_id(id) else NotFound()
        item = stored.item
        # An item has at least one turn, so this many reach past the page's far end.
        reach = (abs(page) + 1) * _TURNS_ON_A_PAGE + 1
        before, after = (reach, 0) if page < 0 else (_TURNS_BEFORE_THE_HIT + 1, reach)
        near = [stored] if item.kind == "commit" else items.around(archive.tx, stored, before, after)
        about = archived(stored, archive.label(stored.project))
    turns = [turn for one in near for turn in _turns(one, is_hit=one.key == stored.key)]
    hit = next((number for number, turn in enumerate(turns) if turn.get("is_hit")), 0)
    start = max(0, hit - _TURNS_BEFORE_THE_HIT) + page * _TURNS_ON_A_PAGE
    end = start + _TURNS_ON_A_PAGE
    shown = turns[max(0, start) : max(0, end)]
    if page and not shown:
        raise InvalidInput(f"This {item.kind} has no page {page}. Page 0 holds the hit.")
    opened: _Page = {}
    if item.kind == "commit":
        opened["author"], opened["message"] = item.author, "".join(turn["text"] for turn in shown)
    else:
        opened["turns"] = shown
    if start > 0:
        opened["earlier_page"] = page - 1
    if end < len(turns):
        opened["later_page"] = page + 1
    files = list(item.files[:_MOST_FILES])
    return {"notice": UNTRUSTED, **about, "files": files, "file_count": len(item.files), **opened}


def _turns(stored: Stored, *, is_hit: bool) -> Iterator[Turn]:
    for step in stored.item.steps:
        said: Turn = {"kind": step.kind, "at": to_iso(step.time), "text": step.text or ", ".join(step.paths)}
        if is_hit:
            said["is_hit"] = True
        printed: Turn = {**said, "kind": "output", "text": step.output}
        for whole in (said, printed) if step.output else (said,):
            yield {**whole, "text": whole["text"][:_TURN_CHARACTERS]}
            for start in range(_TURN_CHARACTERS, len(whole["text"]), _TURN_CHARACTERS):
                yield {**whole, "text": whole["text"][start : start + _TURN_CHARACTERS], "is_continued": True}
