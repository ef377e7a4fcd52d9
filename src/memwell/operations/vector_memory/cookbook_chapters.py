"""The cookbook's Markdown: `#` starts a chapter, `##` a passage, and a `Marks:` line says which filters keep it."""

import re
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

Marks = Mapping[str, Set[str]]
"""Values by filter, such as `{"priority": {"high"}}`."""


@dataclass(frozen=True)
class Chapter:
    name: str
    summary: str
    passages: tuple[str, ...]

    @property
    def key(self) -> str:
        return self.name.lower().replace(" ", "-")

    def kept(self, wanted: Marks) -> list[str]:
        """The passages that have a wanted value for every filter."""
        return [text for text in self.passages if all(values & _marks(text, name) for name, values in wanted.items())]

    def text(self, wanted: Marks) -> str:
        """Those passages under the heading. Empty if there are none."""
        kept = self.kept(wanted)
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


def passages_with(chapters: Iterable[Chapter], wanted: Marks, words: Set[str]) -> list[str]:
    """The whole passages that hold any of the lower-case words. Those that hold the most come first."""
    scored = [
        (sum(word in f"{chapter.name} {text}".lower() for word in words), text)
        for chapter in chapters
        for text in chapter.kept(wanted)
    ]
    return [text for score, text in sorted(scored, key=lambda pair: -pair[0]) if score]
