"""After a failure: a stored fix for the error that a command has just given."""

import re

from memwell.recall.context import RecallContext
from memwell.recall.frame import Frame
from memwell.recall.words import keyword_matches, unseen
from memwell.text.terms import terms_of

_MOST = 2
_LENGTH = 600
_TOKENS = 400
_LINES = 12
# This many of an error's words in a row are a quotation, and so is a whole shorter line of at least three.
_QUOTED, _SHORTEST = 4, 3
_SIGNS = ("err", "fail", "fatal", "exception", "denied", "refused", "cannot", "not ", "panic", "unable", "invalid")
# What differs from one run to the next: paths and URLs, and whatever begins with a digit or is a hash.
_PASSING = r"(?<!\S)\S*[/\\]\S*|\b\d[\w.:-]*|\b(?=[a-f]*\d)[0-9a-f]{7,}\b"
# ECONNRESET, ERR_PNPM_NO_LOCKFILE, TS2345, P2002
_CODE = r"\b(?:E(?!RROR|XCEPT|XPECT)[A-Z]{5,15}|ERR_[A-Z_]{4,60}|[A-Z]{1,4}\d{4,5})\b"


def for_failure(context: RecallContext) -> Frame | None:
    lines = [line[:400] for line in context.request.text.splitlines() if line.strip()]
    lines = [line for line in lines if not line.startswith("Exit code")]
    telling = [line for line in lines if any(sign in line.lower() for sign in _SIGNS)]
    chosen = list(dict.fromkeys([*telling[: _LINES // 2], *telling[-_LINES // 2 :], *lines[-2:]]))
    quotes = {quote for line in chosen for quote in _runs(_lasting_terms(line))}
    codes = set(re.findall(_CODE, "\n".join(chosen)))
    terms = list(dict.fromkeys(term for line in chosen for term in _lasting_terms(line)))
    if not (quotes or codes):
        return None
    notes = []
    for memory, _, text in unseen(context, keyword_matches(context, terms)[1][:8]):
        own = f"{memory.title or ''} {memory.content[:20_000]}"
        words = f" {' '.join(_lasting_terms(own))} "
        if any(quote in words for quote in quotes) or codes.intersection(re.findall(_CODE, own)):
            notes.append((memory, memory.content if len(memory.content) <= _LENGTH else text, "quotes the error"))
    frame = Frame("Memory has notes on an error like this one.", _TOKENS)
    context.show(frame, notes, _MOST, _LENGTH)
    return frame


def _lasting_terms(text: str) -> list[str]:
    return terms_of(re.sub(_PASSING, " ", text))


def _runs(terms: list[str]) -> list[str]:
    size = min(_QUOTED, len(terms))
    return [f" {' '.join(terms[n : n + size])} " for n in range(len(terms) - size + 1)] if size >= _SHORTEST else []
