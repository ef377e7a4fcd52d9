"""Outlines for common kinds of note."""

import re
from collections.abc import Mapping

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
_ANY_OTHER = ("Summary", "Details", "Notes")


def sections_of(document_type: str) -> tuple[tuple[str, ...], bool]:
    """The section names, and whether the type has an outline of its own."""
    known = _SECTIONS.get(document_type.strip().lower())
    return known or _ANY_OTHER, known is not None


def fill(sections: tuple[str, ...], fields: Mapping[str, str]) -> dict[str, str]:
    """The text of each section. A field that fits none becomes one, so that nothing is dropped."""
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
