"""Remembering what made an error go away, and finding it when the error comes again. Hooks use this module."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from memwell.storage.archive import fixes, items
from memwell.storage.archive.fixes import Pair
from memwell.storage.archive.records import Item, Source, Stored
from memwell.storage.engine import Transaction
from memwell.text.errors import errors_in, files_in
from memwell.text.failed_tests import failed_in


class Fix(NamedTuple):
    # The item in which the failed command succeeded.
    stored: Stored
    # The line that told of the error then.
    error: str
    commands: list[str]
    files: list[str]
    # A sentence of the agent or the user that explains it, or "".
    said: str


def record_fixes(tx: Transaction, source: Source, added: Sequence[tuple[int, Item]]) -> None:
    """Call it with what `items.append` has returned. The failure may be in an item that was added earlier."""
    from memwell.archive.pairing import MOST_ITEMS, pairs_in

    if not any(step.kind == "ran" for _, item in added for step in item.steps):
        return
    first = Stored(*added[0], source.key, source.agent, source.name, source.project, "")
    earlier = [(one.key, one.item) for one in items.around(tx, first, MOST_ITEMS, 0)[:-1]]
    for pair, quoted in pairs_in([*earlier, *added], len(earlier)):
        fixes.add(tx, pair, quoted)


def find_fix(tx: Transaction, error: str, projects: tuple[int, ...], without_session: str) -> Fix | None:
    """`error` is all that the command printed, and `projects` are the keys of the project in which it ran."""
    signatures = [signature for _, signature in errors_in(error)]
    for signature in signatures:
        found = fixes.with_signature(tx, signature, projects, without_session)
        if not found:
            continue
        now = set(signatures), set(failed_in(error).tests), files_in(error)
        found = [(pair, source, is_here) for pair, source, is_here in found if _fits(pair, *now)]
        if found:
            pair = _best([(pair, source) for pair, source, is_here in found if is_here == found[0][2]])
            return Fix(items.by_key(tx, [pair.item])[pair.item], pair.error, pair.commands, pair.files, pair.said)
    return None


def _fits(pair: Pair, signatures: set[str], tests: set[str], files: set[str]) -> bool:
    then = pair.setting
    # If each output also has an error of its own, the line that they share may be printed by every run.
    if not (signatures.issubset(then.signatures) or signatures.issuperset(then.signatures)):
        return False
    # An edit that mended one test or file says little about another, even if the message is the same.
    is_other_test = then.tests and tests and tests.isdisjoint(then.tests)
    is_other_file = then.mended and files and files.isdisjoint(then.mended)
    return not (is_other_test or is_other_file)


def _best(newest_first: list[tuple[Pair, int]]) -> Pair:
    """The fix that worked in the most sessions, and among equals the newest."""
    sessions = defaultdict(set)
    for pair, source in newest_first:
        sessions[*pair.commands, *pair.files].add(source)
    return max((pair for pair, _ in newest_first), key=lambda pair: len(sessions[*pair.commands, *pair.files]))
