"""Tests that two texts must pass before one may stand for the other."""

import re

from memwell.records import Memory
from memwell.text.repeats import canonical, folded
from memwell.text.terms import terms_of
from memwell.trust.wording import read


def agree_in_detail(one: str, other: str) -> bool:
    """Every number, date, name, sign and denial of each stands in the other, and the numbers in the same order."""
    return _details(one) == _details(other)


def _details(text: str) -> tuple[object, ...]:
    statement = read(text)
    values = list(dict.fromkeys(word.key for word in statement.words if word.role == "value"))
    denials = sum(word.role == "denial" for word in statement.words)
    # The analyser takes `--force` and `force`, or `< 5` and `> 5`, for the same.
    signs = set(re.findall(r"`[^`\n]{1,200}`|(?<!\w)[-+]{1,2}\w+|[<>=≤≥≠]|\b(?=\w+_\w)\w+", text))
    return values, statement.keys("name"), denials, signs, statement.tells_of_change


def holds_every_sentence(text: str, part: str) -> bool:
    """Whether each sentence of `part` stands whole in `text`, and in the same order."""
    remaining = iter(_sentences(text))
    return all(sentence in remaining for sentence in _sentences(part))


def _sentences(text: str) -> list[str]:
    pieces = (canonical(piece).rstrip(".!。！") for piece in re.split(r"(?<=[.!?])\s+|(?<=[。！？])|\n", text))
    return [piece[0].lower() + piece[1:] for piece in pieces if piece]


def holds_title(keeper: Memory, absorbed: Memory) -> bool:
    """A title may be all that tells two notes apart, as with "Staging" and "Production"."""
    if not (absorbed.title and keeper.title) or folded(absorbed.title) == folded(keeper.title):
        return True
    titles, texts = f"{absorbed.title} {keeper.title}", f"{absorbed.content} {keeper.content}"
    common = set(terms_of(absorbed.title)) & set(terms_of(keeper.title))
    return set(terms_of(titles)) - common <= set(terms_of(texts))
