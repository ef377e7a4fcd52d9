"""Merging two sides by their common ancestor: field by field, and within a text line by line."""

from collections.abc import Mapping
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from memwell.records import MAX_CUES

# Stands for an ancestor's value that is not known. It equals nothing, so any difference is a clash.
UNKNOWN: Any = object()

_ABSENT = object()
_SETS = ("tags", "files", "recall_when")


class Merged(NamedTuple):
    # The merged fields. Where the two sides clash, the first side's value is used.
    fields: dict[str, Any]
    clashes: list[str]


class _Change(NamedTuple):
    """The ancestor's lines from `start` to `end` become `lines`."""

    start: int
    end: int
    lines: tuple[str, ...]


def merge(base: Mapping[str, Any], first: Mapping[str, Any], second: Mapping[str, Any]) -> Merged:
    merged = Merged({}, [])
    for name in {**first, **second}:
        before, one, other = (side.get(name, _ABSENT) for side in (base, first, second))
        value, is_clean = _merge_field(name, before, one, other)
        if value is not _ABSENT:
            merged.fields[name] = value
        if not is_clean:
            merged.clashes.append(name)
    return merged


def _merge_field(name: str, before: Any, one: Any, other: Any) -> tuple[Any, bool]:
    if other in (before, one):
        return one, True
    if one == before:
        return other, True
    sides = [None if side is _ABSENT else side for side in (before, one, other)]
    if name == "content" and all(isinstance(side, str) for side in sides):
        text = merge_text(before, one, other)
        return (one, False) if text is None else (text, True)
    if name in _SETS and all(isinstance(side, list | tuple | None) for side in sides):
        items = _merge_sets(*(side or () for side in sides))
        is_too_many = name == "recall_when" and len(items) > MAX_CUES
        return (one, False) if is_too_many else (items, True)
    if name == "metadata" and all(isinstance(side, dict | None) for side in sides):
        inner = merge(*(side or {} for side in sides))
        return inner.fields or None, not inner.clashes
    return one, False


def _merge_sets(before: Any, one: Any, other: Any) -> tuple[Any, ...]:
    kept = [item for item in one if item in other or item not in before]
    return (*kept, *(item for item in other if item not in before and item not in one))


def merge_text(base: str, one: str, other: str) -> str | None:
    """None if both sides changed the same lines, or added lines at the same place."""
    lines = base.split("\n")
    result: list[str] = []
    last = _Change(-1, 0, ())
    for change in sorted({*_changes(lines, one), *_changes(lines, other)}):
        if change.start < last.end or (change.start, change.end) == (last.start, last.end):
            return None
        result += [*lines[last.end : change.start], *change.lines]
        last = change
    return "\n".join(result + lines[last.end :])


def _changes(base: list[str], text: str) -> list[_Change]:
    lines = text.split("\n")
    changes = []
    for kind, start, end, first, stop in SequenceMatcher(None, base, lines).get_opcodes():
        if kind == "replace" and end - start == stop - first:
            # Line for line, so that a change which both sides made does not clash with its neighbour.
            pairs = enumerate(lines[first:stop], start)
            changes += [_Change(at, at + 1, (line,)) for at, line in pairs if line != base[at]]
        elif kind != "equal":
            changes.append(_Change(start, end, tuple(lines[first:stop])))
    return changes
