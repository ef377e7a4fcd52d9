"""Titles that Memwell cuts from a memory's own text, and that must therefore follow when the text changes."""

import re

from memwell.records import Memory
from memwell.text.templates import first_section

_LONGEST = 80


def for_learning(content: str) -> str:
    return content[:_LONGEST]


def for_outline(document_type: str, content: str) -> str:
    heading = f"{document_type}: {' '.join(first_section(content).split())}"
    return heading if len(heading) <= _LONGEST else f"{heading[: _LONGEST - 3]}..."


def outdated_words(old: Memory, new: Memory) -> list[str]:
    """The words that an edit has taken out of the text, and that the title still holds."""
    if not new.title or (new.title != old.title) or new.content.startswith(old.content):
        return []
    before, after = (set(re.findall(r"\w+", memory.content.casefold())) for memory in (old, new))
    return [word for word in re.findall(r"\w+", new.title) if word.casefold() in before - after]


def after_edit(old: Memory, content: str) -> str | None:
    """The title for the new text. One that says something of its own stays as it is."""
    if not old.title:
        return None
    is_cut_from_text = old.provenance == "learning_extraction" and old.title == for_learning(old.content)
    if is_cut_from_text or old.title.rstrip(".") == old.content.strip().rstrip("."):
        return for_learning(content)
    kind = old.document_type
    if kind and old.title.startswith(f"{kind}: ") and old.title == for_outline(kind, old.content):
        return for_outline(kind, content)
    return old.title
