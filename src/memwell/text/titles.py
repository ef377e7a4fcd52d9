"""Titles that Memwell cuts from a memory's own text, and that must therefore follow when the text changes."""

from memwell.records import Memory
from memwell.text.templates import first_section

_LONGEST = 80


def for_learning(content: str) -> str:
    return content[:_LONGEST]


def for_outline(document_type: str, content: str) -> str:
    heading = f"{document_type}: {' '.join(first_section(content).split())}"
    return heading if len(heading) <= _LONGEST else f"{heading[: _LONGEST - 3]}..."


def after_edit(old: Memory, content: str) -> str | None:
    """The title for the new text. One that a person or an agent chose stays as it is."""
    if not old.title:
        return None
    if old.provenance == "learning_extraction" and old.title == for_learning(old.content):
        return for_learning(content)
    kind = old.document_type
    if kind and old.title.startswith(f"{kind}: ") and old.title == for_outline(kind, old.content):
        return for_outline(kind, content)
    return old.title
