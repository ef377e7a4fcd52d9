"""Invent short engineering notes and queries, the same ones for the same seed.

The text means nothing, but has the statistics that decide speed: Zipf-distributed words, stop words,
identifiers, and notes that cluster by subject. Its words are real, since made-up ones would split into
many tokens and overstate the cost of embedding.
"""

import json
import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate, islice
from pathlib import Path
from random import Random
from typing import Generic, TypeVar
from uuid import UUID

from benchmarks.datasets import CODING_NOTES, Document, load
from benchmarks.reference import model_file

T = TypeVar("T")

SUBJECTS = 500
WORDS_PER_SUBJECT = 60
IDENTIFIERS_PER_SUBJECT = 20

# Shares of a note's words; the rest are drawn from the whole vocabulary.
STOP_WORD_SHARE = 0.36
SUBJECT_WORD_SHARE = 0.25
IDENTIFIER_SHARE = 0.04

TITLED_SHARE = 0.6
UNANSWERABLE_SHARE = 0.2

STOP_WORDS = tuple(
    re.findall(
        r"\w+",
        """the to a in of and is for on it with we not that by from at as are be when or this if all but
        only an was so no after before has because must into than then can never should each until our""",
    )
)
QUESTION_OPENINGS = (
    "how do we",
    "why does the",
    "what is the",
    "where is",
    "when should I",
    "which",
    "is there a",
    "what did we decide about",
    "can I",
    "fix the",
)


class Zipf(Generic[T]):
    """Draws the item of rank r in proportion to 1 / (r + offset). A larger offset flattens the head."""

    def __init__(self, items: Sequence[T], offset: int) -> None:
        self._items = items
        self._weights = list(accumulate(1 / (rank + offset) for rank in range(len(items))))

    def draw(self, random: Random) -> T:
        # What `random.choices` would draw, at a third of its cost.
        return self._items[bisect(self._weights, random.random() * self._weights[-1], 0, len(self._items) - 1)]


@cache
def vocabulary() -> tuple[str, ...]:
    """About 20,000 words, commonest first: those of the coding notes, then general English.

    The embedder's own word list is in order of frequency, which saves shipping one.
    """
    notes = " ".join(document.text for document in next(load(CODING_NOTES)).documents)
    technical = [word for word, _ in Counter(re.findall(r"[a-z]+", notes.lower())).most_common()]
    tokens = json.loads(Path(model_file("tokenizer.json")).read_bytes())["model"]["vocab"]
    words = dict.fromkeys([*technical, *sorted(tokens, key=tokens.get)])
    return tuple(word for word in words if re.fullmatch(r"[a-z]{3,}", word) and word not in STOP_WORDS)


class Subject:
    def __init__(self, words: Sequence[str], identifiers: Sequence[str]) -> None:
        self.words = Zipf(words, offset=4)
        self.identifiers = Zipf(identifiers, offset=2)


class Workload:
    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._words = Zipf(vocabulary(), offset=15)
        self._stop_words = Zipf(STOP_WORDS, offset=2)
        random = Random(f"{seed} subjects")
        self._subjects = Zipf([self._subject(random) for _ in range(SUBJECTS)], offset=20)

    def notes(self, count: int, stream: str = "fill") -> list[Document]:
        """A longer list starts with the shorter one; another `stream` gives other notes."""
        return [note for _, note in islice(self.stream(stream), count)]

    def stream(self, name: str = "fill") -> Iterator[tuple[Subject, Document]]:
        """Notes without end, each with its subject."""
        random = Random(f"{self._seed} notes {name}")
        while True:
            yield self._note(random)

    def queries(self, count: int, notes: Sequence[Document]) -> list[str]:
        """Keywords, questions and whole prompts; most are about one of `notes`."""
        random = Random(f"{self._seed} queries")
        return [self._query(random, notes) for _ in range(count)]

    def _subject(self, random: Random) -> Subject:
        words = [self._words.draw(random) for _ in range(WORDS_PER_SUBJECT)]
        return Subject(words, [_identifier(random, words) for _ in range(IDENTIFIERS_PER_SUBJECT)])

    def _note(self, random: Random) -> tuple[Subject, Document]:
        subject = self._subjects.draw(random)
        sentences = [self._sentence(random, subject) for _ in range(random.choice((1, 2, 2, 3, 3, 4)))]
        title = " ".join(subject.words.draw(random) for _ in range(random.randint(2, 4))).capitalize()
        key = UUID(int=random.getrandbits(128), version=4)
        return subject, Document(str(key), " ".join(sentences), title if random.random() < TITLED_SHARE else None)

    def _sentence(self, random: Random, subject: Subject) -> str:
        shares = (STOP_WORD_SHARE, SUBJECT_WORD_SHARE, IDENTIFIER_SHARE)
        sources = random.choices(
            (self._stop_words, subject.words, subject.identifiers, self._words),
            (*shares, 1 - sum(shares)),
            k=random.randint(7, 16),
        )
        text = " ".join(source.draw(random) for source in sources)
        return f"{text[0].upper()}{text[1:]}."

    def _query(self, random: Random, notes: Sequence[Document]) -> str:
        note = self._note(random)[1] if random.random() < UNANSWERABLE_SHARE else random.choice(notes)
        words = [word.rstrip(".") for word in note.text.split()]
        terms = [word for word in words if word.lower() not in STOP_WORDS] or words
        recalled = random.sample(terms, min(len(terms), random.randint(2, 5)))
        shape = random.choices(("keywords", "question", "prompt"), (3, 5, 2))[0]
        if shape == "keywords":
            return " ".join(recalled)
        # People do not ask in a note's exact words.
        stray = f"{self._stop_words.draw(random)} {self._words.draw(random)}"
        question = f"{random.choice(QUESTION_OPENINGS)} {' '.join(recalled)} {stray}?"
        if shape == "question":
            return question
        return f"{self._sentence(random, self._subjects.draw(random))} {question}"


def _identifier(random: Random, words: Sequence[str]) -> str:
    first, second, third = random.sample(words, 3)
    return random.choice(
        (
            f"{first}_{second}_{third}",
            f"{first}{second.title()}()",
            f"{first.title()}{second.title()}",
            f"{first}_{second}".upper(),
            f"src/{first}/{second}.{random.choice(('py', 'ts', 'go', 'sql'))}",
            f"--{first}-{second}",
            f"{first[:3].upper()}-{random.randint(10, 9999)}",
            f"v{random.randint(0, 9)}.{random.randint(0, 30)}.{random.randint(0, 9)}",
            f"{random.getrandbits(28):07x}",
            f"{random.randint(2, 900)} {random.choice(('ms', 's', 'MB', 'rows'))}",
        )
    )
