"""The cookbook's Markdown: `#` starts a chapter, `##` a passage, and a `Marks:` line says which filters keep it."""

import re
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

Marks = Mapping[str, Set[str]]
"""Values by filter, such as `{"priority": {"high"}}`."""

_CONTEXT_LINES = 2


@dataclass(frozen=True)
class Chapter:
    name: str
    summary: str
    passages: tuple[str, ...]

    @property
    def key(self) -> str:
        return self.name.lower().replace(" ", "-")

    def text(self, wanted: Marks) -> str:
        """The passages that have a wanted value for every filter, under the heading. Empty if there are none."""
        kept = [text for text in self.passages if all(values & _marks(text, name) for name, values in wanted.items())]
        return "\n\n".join([f"# {self.name}", self.summary, *kept]) if kept else ""


@cache
def read(name: str) -> tuple[Chapter, ...]:
    text = (files(__package__) / "guidance" / f"{name}.md").read_text(encoding="utf-8")
    chapters = []
    for chapter in re.split(r"^# ", text, flags=re.MULTILINE)[1:]:
        opening, *passages = map(str.strip, re.split(r"^(?=## )", chapter, flags=re.MULTILINE))
        title, _, summary = opening.partition("\n\n")
        chapters.append(Chapter(title, summary, tuple(passages)))
    return tuple(chapters)


def _marks(passage: str, name: str) -> set[str]:
    found = re.search(rf"^Marks:(?:.*;)? {name} ([^;\n]+)", passage, re.MULTILINE)
    return set(found[1].split(", ")) if found else set()


def excerpts(text: str, words: Iterable[str]) -> list[str]:
    """Each line that holds one of the lower-case words, with the lines around it."""
    lines = text.splitlines()
    return [
        "\n".join(lines[max(0, number - _CONTEXT_LINES) : number + _CONTEXT_LINES + 1]).strip()
        for number, line in enumerate(lines)
        if any(word in line.lower() for word in words)
    ]
