"""Outlines for common kinds of note, and the titles that are derived from a note's text."""

import re
from collections.abc import Mapping

from memwell.records import Memory

PLACEHOLDER = "_…_"

_LESSON = ("What", "Why it matters", "How to apply")
_SECTIONS = {
    "decision": ("Context", "Decision", "Consequences"),
    "incident": ("Symptom", "Root Cause", "Fix", "Prevention"),
    "lesson": _LESSON,
    "learning": _LESSON,
    "bug-fix": ("Bug", "Cause", "Fix", "Test"),
    "meeting": ("Attendees", "Notes", "Action Items"),
    "session": ("Summary", "Decisions", "Next steps"),
}
_DEFAULT_SECTIONS = ("Summary", "Details", "Notes")
_LONGEST_TITLE = 80


def sections_of(document_type: str) -> tuple[tuple[str, ...], bool]:
    """The section names, and whether the type has an outline of its own."""
    known = _SECTIONS.get(document_type.strip().lower())
    return known or _DEFAULT_SECTIONS, known is not None


def fill(sections: tuple[str, ...], fields: Mapping[str, str]) -> dict[str, str]:
    """The text of each section. A field that matches no section gets its own, so that nothing is dropped."""
    headings = {_key(section): section for section in sections}
    filled = dict.fromkeys(sections, "")
    for name, text in fields.items():
        if text.strip():
            heading = headings.get(_key(name)) or " ".join(name.replace("_", " ").split()).capitalize() or "Notes"
            filled[heading] = f"{filled.get(heading, '')}\n\n{text.strip()}".lstrip()
    return filled


def render(filled: Mapping[str, str]) -> str:
    return "\n".join(f"## {heading}\n{text or PLACEHOLDER}\n" for heading, text in filled.items())


def first_section(content: str) -> str:
    """The text of the first section that is filled in."""
    sections = (text.strip() for text in re.split(r"(?m)^## .*$", content))
    return next((text for text in sections if text and text != PLACEHOLDER), "")


def _key(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).lower()


def learning_title(content: str) -> str:
    return content[:_LONGEST_TITLE]


def outline_title(document_type: str, content: str) -> str:
    heading = f"{document_type}: {' '.join(first_section(content).split())}"
    return heading if len(heading) <= _LONGEST_TITLE else f"{heading[: _LONGEST_TITLE - 3]}..."


def outdated_words(old: Memory, new: Memory) -> list[str]:
    """The words that an edit has taken out of the text, and that the title still holds."""
    if not new.title or (new.title != old.title) or new.content.startswith(old.content):
        return []
    before, after = (set(re.findall(r"\w+", memory.content.casefold())) for memory in (old, new))
    return [word for word in re.findall(r"\w+", new.title) if word.casefold() in before - after]


def title_after_edit(old: Memory, content: str) -> str | None:
    """The title for the new text. A title that was not derived from the old text stays as it is."""
    if not old.title:
        return None
    is_cut_from_text = old.provenance == "learning_extraction" and old.title == learning_title(old.content)
    if is_cut_from_text or old.title.rstrip(".") == old.content.strip().rstrip("."):
        return learning_title(content)
    kind = old.document_type
    if kind and old.title.startswith(f"{kind}: ") and old.title == outline_title(kind, old.content):
        return outline_title(kind, content)
    return old.title
