"""Comparing two texts line by line."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import takewhile
from typing import Literal

Change = Literal["ctx", "add", "del"]

# Matching may take the product of the two lengths. Past this, the changed stretch is shown as replaced whole.
_MOST_COMPARISONS = 9_000_000


def diff_lines(before: str, after: str) -> list[tuple[Change, str]]:
    old, new = before.split("\n"), after.split("\n")
    head = _common(old, new)
    tail = _common(old[head:][::-1], new[head:][::-1])
    removed, added = old[head : len(old) - tail], new[head : len(new) - tail]
    steps: Sequence[tuple[str, int, int, int, int]] = [("replace", 0, len(removed), 0, len(added))]
    if len(removed) * len(added) <= _MOST_COMPARISONS:
        steps = SequenceMatcher(None, removed, added).get_opcodes()
    lines: list[tuple[Change, str]] = [("ctx", line) for line in old[:head]]
    for step, old_start, old_end, new_start, new_end in steps:
        lines += (("ctx" if step == "equal" else "del", line) for line in removed[old_start:old_end])
        if step != "equal":
            lines += (("add", line) for line in added[new_start:new_end])
    lines += (("ctx", line) for line in old[len(old) - tail :])
    return lines


def _common(one: Sequence[str], other: Sequence[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, one, other)))
