"""Comparing two texts line by line."""

from collections import Counter
from collections.abc import Sequence
from difflib import Match, SequenceMatcher
from itertools import accumulate, takewhile
from typing import Literal

Change = Literal["ctx", "add", "del"]

# Matching may take cubic time. Past this, what is not yet matched is shown as replaced whole.
_MOST_COMPARISONS = 3_000_000


class _Matcher(SequenceMatcher[str]):
    def __init__(self, old: Sequence[str], new: Sequence[str]) -> None:
        super().__init__(None, old, new)
        # difflib passes over a line that makes up more than a hundredth of a long text.
        counts, most = Counter(new), len(new) // 100 + 1
        self._costs = [0, *accumulate(1 + counts[line] * (counts[line] <= most) for line in old)]
        self._left = _MOST_COMPARISONS

    def find_longest_match(self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None) -> Match:
        self._left -= self._costs[-1 if ahi is None else ahi] - self._costs[alo]
        return super().find_longest_match(alo, ahi, blo, bhi) if self._left >= 0 else Match(alo, blo, 0)


def diff_lines(before: str, after: str) -> list[tuple[Change, str]]:
    old, new = before.split("\n"), after.split("\n")
    head = _common(old, new)
    tail = _common(old[head:][::-1], new[head:][::-1])
    removed, added = old[head : len(old) - tail], new[head : len(new) - tail]
    lines: list[tuple[Change, str]] = [("ctx", line) for line in old[:head]]
    for step, old_start, old_end, new_start, new_end in _Matcher(removed, added).get_opcodes():
        lines += (("ctx" if step == "equal" else "del", line) for line in removed[old_start:old_end])
        if step != "equal":
            lines += (("add", line) for line in added[new_start:new_end])
    lines += (("ctx", line) for line in old[len(old) - tail :])
    return lines


def _common(one: Sequence[str], other: Sequence[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, one, other)))


def first_difference(before: str, after: str, length: int = 160) -> tuple[str, str]:
    """An excerpt of each text that begins shortly before the two part."""
    start = max(0, _common(before, after) - length // 4) if max(len(before), len(after)) > length else 0

    def excerpt(text: str) -> str:
        opening, closing = "…" if start else "", "…" if len(text) > start + length else ""
        return opening + text[start : start + length] + closing

    return excerpt(before), excerpt(after)


def changed_span(before: str, after: str) -> tuple[int, int]:
    """How many characters the two texts share at their start, and how many at their end."""
    head = _common(before, after)
    return head, _common(before[head:][::-1], after[head:][::-1])
