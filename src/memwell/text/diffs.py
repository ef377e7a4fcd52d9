"""Comparing two texts line by line."""

from collections import Counter
from collections.abc import Sequence
from difflib import Match, SequenceMatcher
from itertools import accumulate, takewhile
from typing import Literal

Change = Literal["ctx", "add", "del"]

# Matching may take cubic time. Past this, what is not yet matched is shown as replaced whole.
_MOST_COMPARISONS = 3_000_000


class _BoundedMatcher(SequenceMatcher[str]):
    """A matcher that stops looking for matches once it has used up its comparisons."""

    def __init__(self, old: Sequence[str], new: Sequence[str]) -> None:
        super().__init__(None, old, new)
        # A line costs one comparison for each copy in `new`, but difflib skips lines that are over 1% of a long text.
        counts = Counter(new)
        most_copies = len(new) // 100 + 1
        costs = (1 + counts[line] if counts[line] <= most_copies else 1 for line in old)
        self._costs = [0, *accumulate(costs)]
        self._comparisons_left = _MOST_COMPARISONS

    def find_longest_match(self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None) -> Match:
        self._comparisons_left -= self._costs[-1 if ahi is None else ahi] - self._costs[alo]
        return super().find_longest_match(alo, ahi, blo, bhi) if self._comparisons_left >= 0 else Match(alo, blo, 0)


def diff_lines(before: str, after: str) -> list[tuple[Change, str]]:
    """An editor may change every line's ending, so lines are compared without it."""
    old, new = (text.replace("\r\n", "\n").split("\n") for text in (before, after))
    head = _common_prefix_length(old, new)
    tail = _common_prefix_length(old[head:][::-1], new[head:][::-1])
    removed, added = old[head : len(old) - tail], new[head : len(new) - tail]
    lines: list[tuple[Change, str]] = [("ctx", line) for line in old[:head]]
    for step, old_start, old_end, new_start, new_end in _BoundedMatcher(removed, added).get_opcodes():
        lines += (("ctx" if step == "equal" else "del", line) for line in removed[old_start:old_end])
        if step != "equal":
            lines += (("add", line) for line in added[new_start:new_end])
    lines += (("ctx", line) for line in old[len(old) - tail :])
    return lines


def _common_prefix_length(one: Sequence[str], other: Sequence[str]) -> int:
    # This counts the equal pairs up to the first unequal one. A Python loop is too slow for long texts.
    return sum(takewhile(bool, map(str.__eq__, one, other)))


def first_difference(before: str, after: str, length: int = 160) -> tuple[str, str]:
    """An excerpt of each text that begins shortly before their first difference."""
    start = 0
    if max(len(before), len(after)) > length:
        start = max(0, _common_prefix_length(before, after) - length // 4)

    def excerpt(text: str) -> str:
        opening = "…" if start else ""
        closing = "…" if len(text) > start + length else ""
        return opening + text[start : start + length] + closing

    return excerpt(before), excerpt(after)


def changed_span(before: str, after: str) -> tuple[int, int]:
    """How many characters the two texts share at their start, and how many at their end."""
    head = _common_prefix_length(before, after)
    return head, _common_prefix_length(before[head:][::-1], after[head:][::-1])
