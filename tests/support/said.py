"""A simple model of a store: all that was said of each memory, in order.

Each statement carries a number that no other has, so an outdated text is recognised wherever it shows.
"""

import re
from dataclasses import dataclass
from itertools import count, product
from typing import NamedTuple

FACT, LESSON, DOCUMENT, OWN_NOTE = KINDS = ("fact", "lesson", "document", "own note")


def numbers_in(text):
    return set(re.findall(r"(?<![\w.])7\d{5}\b", text))


class State(NamedTuple):
    content: str
    tags: tuple[str, ...] = ()
    trigger: str | None = None

    @classmethod
    def of(cls, record):
        return cls(record["content"].strip(), tuple(record["tags"]), record.get("trigger"))


@dataclass
class Note:
    id: str
    kind: str
    states: list[State]
    is_live: bool = True
    # It is still checked, but no later step picks it.
    is_set_aside: bool = False

    @property
    def now(self):
        return self.states[-1]

    def becomes(self, **fields):
        if (state := self.now._replace(**fields)) != self.now:
            self.states.append(state)


class Model:
    def __init__(self, random):
        self.random, self.notes = random, []
        self._numbers = map(str, count(700_001))
        self._subjects = map("".join, product("bdfgklmnprstvz", "aeiou", ["lto", "mba", "rko", "ndu"]))

    def add(self, id, kind, state):
        self.notes.append(note := Note(id, kind, [state]))
        return note

    def live(self):
        return [note for note in self.notes if note.is_live]

    def number(self):
        return next(self._numbers)

    def new_text(self, kind):
        if kind != DOCUMENT:
            return f"The {next(self._subjects)} queue holds {self.number()} jobs."
        advice = "When it is full, the oldest jobs wait on disk until a worker is free."
        return "\n\n".join(f"{self.new_text(FACT)} {advice}" for _ in range(3))

    def corrected(self, text):
        """`text` with one of its numbers replaced."""
        return text.replace(self.random.choice(sorted(numbers_in(text))), self.number())

    def numbers_that_hold(self):
        return {number for note in self.live() for number in numbers_in(note.now.content)}

    def numbers_that_are_gone(self):
        said = {number for note in self.notes for state in note.states for number in numbers_in(state.content)}
        return said - self.numbers_that_hold()
