"""A note as a prompt and an answer that does not repeat it."""

import re
from itertools import dropwhile, takewhile

from memwell.records import Memory
from memwell.text.sameness import folded
from memwell.text.sanitize import sanitize
from memwell.text.templates import PLACEHOLDER, first_section
from memwell.text.words import FUNCTION_WORDS

_REASON = (
    r"(?i)\b(?:because|since|so that|so we|due to|in order to|to (?:avoid|keep|prevent)|reason|rationale|weil)\b|因为"
)
_FAILURES = ("incident", "error_fix", "bug-fix")
_ABOUT = {"decision": "What did we decide about {}?", "convention": "What is our rule on {}?"}
_FRAME = (
    r"(?i)^(?:(?:we|i|have|has|decided|decision|agreed|chose|lessons?|learned|incident|to|on|that|always|never|don't|do"
    r"|not|ever|will|use|keep|run|test|pin|store|move|switch|make|put|write|add|check)\b\W*)+"
)
_TOPIC_WORDS = 4


def gives_reason(text: str) -> bool:
    """A decision in an outline has its context, and one in several sentences usually explains itself."""
    return bool(re.search(_REASON, text) or re.search(r"[.:;—]\s+\w|## ", text))


def pair_of(memory: Memory) -> tuple[str, str]:
    # Once encoded as JSON, an escape character is plain text that the output filter no longer sees.
    text, type = sanitize(memory.content).strip(), memory.document_type or ""
    text = re.sub(rf"(?m)^## .*\n{PLACEHOLDER}\s*", "", text).strip()
    opening, rest = _opening_and_rest(text)
    if rest and type in _FAILURES:
        return f"{opening}\nWhat is the cause, and what should be done?", rest
    if rest and text.startswith("## "):
        return f"{opening}\n{'What did we decide?' if type == 'decision' else 'What follows from that?'}", rest
    if len(halves := re.split(r",? because ", text, maxsplit=1)) == 2 and not rest:
        return f"{halves[0]}. Why?", f"Because {halves[1]}"
    title = sanitize(memory.title or "").strip()
    if title and folded(title.partition(": ")[2] or title).rstrip("…") not in folded(text):
        return title, text
    if memory.recall_when:
        return sanitize(memory.recall_when[0]), text
    return _ABOUT.get(type, "What have we learned about {}?").format(_topic(opening)), text


def _opening_and_rest(text: str) -> tuple[str, str]:
    opening = first_section(text) if text.startswith("## ") else re.split(r"(?<=[.!?])\s|\n", text, maxsplit=1)[0]
    return opening, text.partition(opening)[2].strip() if opening else ""


def _topic(sentence: str) -> str:
    """What follows "for", as in "We use UTC for timestamps", or else the first thing that the sentence names."""
    plain = re.sub(_FRAME, "", sentence[:500])
    words = re.split(r"[,;:!]|\.(?:\s|$)", plain.partition(" for ")[2] or plain)[0].split()
    named = list(takewhile(_is_telling, dropwhile(lambda word: not _is_telling(word), words)))
    return " ".join(named[:_TOPIC_WORDS])[:100] or "this"


def _is_telling(word: str) -> bool:
    return word.lower() not in FUNCTION_WORDS
