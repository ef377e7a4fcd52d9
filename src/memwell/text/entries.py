"""What the keyword index keeps for one memory."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from memwell.records import Memory
from memwell.text.passages import Span, split_passages
from memwell.text.terms import terms_of

MAX_TITLE_IN_PASSAGE = 200


class Entry(NamedTuple):
    """A memory's passages and terms, as text that can be scored without being parsed.

    `terms` has a line for the tags, a line for the title, author and department, and a line for
    each passage. Every term has a space on both sides, so `str.count` gives its frequency.
    The cues end the second line, each after a tab, so they count for every passage.
    """

    spans: str
    terms: str

    @classmethod
    def of(cls, memory: Memory) -> "Entry":
        spans = split_passages(memory.content)
        heading = filter(None, (memory.title, memory.searchable_author, memory.department))
        texts = ["\n".join(memory.tags), "\n".join(heading), *(memory.content[a:b] for a, b in spans)]
        lines = [_analysed(text) for text in texts]
        for cue in memory.recall_when:
            lines[1] += f"\t{_analysed(cue)}"
        return cls(" ".join(f"{a}-{b}" for a, b in spans), "\n".join(lines))

    @property
    def passage_count(self) -> int:
        return self.spans.count("-")

    def span(self, passage: int) -> Span:
        start, end = self.spans.split(" ")[passage].split("-")
        return int(start), int(end)

    def frequencies(self) -> Counter[str]:
        return Counter(self.terms.split())


def without_cues(terms: str) -> str:
    """`Entry.terms` as it would be if the memory had no cues."""
    before, tab, rest = terms.partition("\t")
    return before + rest[rest.index("\n") :] if tab else terms


def needle(*terms: str) -> str:
    """What to look for in `Entry.terms` to find a term, or several in a row."""
    return _line(terms)


# When a long memory is appended to, all but its last passages are as they were.
@lru_cache(maxsize=3_000)
def _analysed(text: str) -> str:
    return _line(terms_of(text))


def _line(terms: Iterable[str]) -> str:
    return "".join(f" {term} " for term in terms)


def passage_text(memory: Memory, span: Span) -> str:
    """A passage as a model reads it: with the title, which is often its only mention of the subject."""
    text = memory.content[span[0] : span[1]].strip()
    return f"{memory.title[:MAX_TITLE_IN_PASSAGE]}\n{text}" if memory.title else text


def passage_texts(memory: Memory) -> list[str]:
    return [passage_text(memory, span) for span in split_passages(memory.content)]
