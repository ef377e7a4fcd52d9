"""What a file's commits say that someone about to edit it should know.

A hook asks before every edit, so this loads no numpy, and seldom has an answer.
"""

import re
from typing import Literal, NamedTuple

from memwell.storage.archive import commits, items
from memwell.storage.archive.records import Stored
from memwell.storage.engine import Transaction
from memwell.text.terms import terms_of

_DAY = 86_400_000
# Age is counted from the project's newest commit, so that a project that has rested keeps its warnings.
_REVERT_LASTS = 180 * _DAY
_FIXES_LAST = 90 * _DAY
# After so many further commits to a file, the code in question has probably changed.
_LAST_COMMITS = 10
# A commit of more files is about none of them in particular.
_MOST_REVERTED_FILES = 12
_MOST_FIXED_FILES = 6
_FIXES_IN_A_ROW = 3
_SHOWN = 3

_REVERT = re.compile(
    r"""^(?:[^"]{1,40}[:\]] )?(?:partial(?:ly)? )?(?:revert(?:s|ed)?|roll(?:ed)? ?back|back out)\b""", re.I
)
_REAPPLIED = re.compile(r"""\b(?:reapply|re-apply|reland|un-?revert)\b|\brevert "revert\b""", re.I)
_FIX = re.compile(r"\b(?:(?:bug|hot)?fix(?:e[sd]|ing)?|regression)\b", re.I)
_TRIVIAL = re.compile(
    r"\b(?:typos?|spelling|grammar|wording|comments?|docs?|documentation|docstrings?|whitespace|indent\w*|"
    r"formatting|style|lint\w*|warnings?|wip)\b",
    re.I,
)
# Prose, lists of changes and lock files change along with everything else.
_NOT_CODE = re.compile(
    r"\.(?:md|rst|adoc|lock|sum)$|[-.]lock\.\w+$|(?:^|/)(?:docs?|documentation)/|"
    r"(?:^|/)(?:change(?:log|s)|news|history|release[-_]?notes|authors|thanks|todo|readme|version)(?:\.txt)?$",
    re.I,
)
# The part of the project that a subject begins with, as in `http: ` or `fix(http): `, and a pull request's number.
_AREA = re.compile(r"^(?:[^\s:]+(?:, ?[^\s:]+)*: +)+|\(#\d+\)$")
_COMMON = frozenset(
    terms_of(
        "fix fixes fixed fixing bugfix hotfix regression bug issue problem error failure build test use add make "
        "handle handling case check code possible potential missing wrong incorrect broken again more another also"
    )
)


class FileWarning(NamedTuple):
    reason: Literal["revert", "repeated fix"]
    # The newest first.
    commits: list[Stored]


def warning_for(tx: Transaction, projects: tuple[int, ...], path: str) -> FileWarning | None:
    """`path` is from the project's root, with forward slashes."""
    if _NOT_CODE.search(path) or not (keys := commits.latest_in_file(tx, projects, path, _LAST_COMMITS)):
        return None
    found = items.by_key(tx, keys)
    # Several clones of a repository hold the same commits.
    latest = list({found[key].item.id: found[key] for key in keys}.values())
    if not any(_REVERT.search(_subject(one)) or _FIX.search(_subject(one)) for one in latest):
        return None
    now = commits.newest_time(tx, projects)
    if reverts := _reverts([one for one in latest if now - one.item.time <= _REVERT_LASTS], path):
        return FileWarning("revert", reverts[:_SHOWN])
    if fixes := _repeated_fixes([one for one in latest if now - one.item.time <= _FIXES_LAST], path):
        return FileWarning("repeated fix", fixes[:_SHOWN])
    return None


def _reverts(latest: list[Stored], path: str) -> list[Stored]:
    """Those that still hold: no later commit has made the change again."""
    reverts = []
    later: list[str] = []
    for commit in latest:
        subject = _subject(commit)
        if _REVERT.search(subject) and not _REAPPLIED.search(subject) and _matters(commit, path, _MOST_REVERTED_FILES):
            undone = subject.partition('"')[2].rpartition('"')[0]
            if not (undone and any(_repeats(other, undone) for other in later)):
                reverts.append(commit)
        later.append(subject)
    return reverts


def _repeats(subject: str, undone: str) -> bool:
    return undone in subject and bool(_REAPPLIED.search(subject) or not _REVERT.search(subject))


def _repeated_fixes(latest: list[Stored], path: str) -> list[Stored]:
    """Fixes of one thing, or fixes in a row. That a busy file has had various fixes helps nobody."""
    fixes = [one for one in latest if _is_fix(one, path)]
    if len(fixes) < 2:
        return []
    ordinary = _COMMON.union(terms_of(path))
    topics = {fix.key: set(terms_of(_AREA.sub("", _subject(fix)))) - ordinary for fix in fixes}
    for place, fix in enumerate(fixes):
        if earlier := [one for one in fixes[place + 1 :] if _is_same_topic(topics[fix.key], topics[one.key])]:
            return [fix, *earlier]
    return fixes if fixes[:_FIXES_IN_A_ROW] == latest[:_FIXES_IN_A_ROW] and len(fixes) >= _FIXES_IN_A_ROW else []


def _is_fix(commit: Stored, path: str) -> bool:
    subject = _subject(commit)
    # In "add a job, and fix its name", the fix is an aside.
    first_clause = re.split(r", | and ", _AREA.sub("", subject))[0]
    says_so = _FIX.match(subject) or _FIX.search(first_clause)
    return bool(says_so) and not _REVERT.search(subject) and _matters(commit, path, _MOST_FIXED_FILES)


def _is_same_topic(one: set[str], other: set[str]) -> bool:
    """Two shared words, or one where a subject has hardly any other."""
    shared = len(one & other)
    return shared >= 2 or (shared == 1 and min(len(one), len(other)) <= 2)


def _matters(commit: Stored, path: str, most_files: int) -> bool:
    # In comments.py, a fix of comments is a real one.
    is_trivial = any(word.lower() not in path.lower() for word in _TRIVIAL.findall(_subject(commit)))
    return len(commit.item.files) <= most_files and not is_trivial


def _subject(commit: Stored) -> str:
    return commit.item.said.partition("\n")[0][:200]
