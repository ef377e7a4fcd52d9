"""After a failure: a stored fix for the error that a command has just given, or a note on the test that failed."""

import re
from pathlib import Path

from memwell.recall.context import RecallContext
from memwell.recall.found import Found, Note
from memwell.recall.frame import Frame
from memwell.recall.request import FAILURE_TOKENS
from memwell.recall.words import keyword_matches, unseen
from memwell.retrieval.ties import tied_to
from memwell.storage import code_ties, memories
from memwell.text.errors import CODE
from memwell.text.failed_tests import failed_in, message_in
from memwell.text.terms import terms_of
from memwell.workspace import code
from memwell.workspace.tree import is_present

_MOST = 2
_LENGTH = 600
_LINES = 12
# This many of an error's words in a row are a quotation, and so is a whole shorter line of at least three.
_QUOTED, _SHORTEST = 4, 3
_SIGNS = ("err", "fail", "fatal", "exception", "denied", "refused", "cannot", "not ", "panic", "unable", "invalid")
# What differs from one run to the next: paths and URLs, and whatever begins with a digit or is a hash.
_PASSING = r"(?<!\S)\S*[/\\]\S*|\b\d[\w.:-]*|\b(?=[a-f]*\d)[0-9a-f]{7,}\b"
_WORD = r"\w+"


def find(context: RecallContext) -> Found:
    tests, files = failed_in(context.request.text)
    telling = [*_naming(context, tests, "names the test"), *_quoting(context)]
    naming = _naming(context, [file.rpartition("/")[2] for file in files if _is_test_file(file)], "names the file")
    # A note with ties has said which of the files of that name it means.
    return Found({"telling": telling, "naming": [note for note in naming if not note[0].files]})


def for_failure(context: RecallContext, found: Found) -> Frame:
    tied = _of_files(context, failed_in(context.request.text)[1])
    notes = [note for note in [*found.notes("telling"), *tied, *found.notes("naming")] if context.is_new(note[0])]
    frame = context.frame("Memory has notes on an error like this one.", FAILURE_TOKENS)
    context.show(frame, notes, _MOST, _LENGTH)
    return frame


def _naming(context: RecallContext, names: list[str], reason: str) -> list[Note]:
    """The notes that hold one of `names` whole."""
    # The first term of a word is all of it, so that `test` in `test_refund` finds nothing.
    terms = [term for name in names for word in name.replace("::", " ").split() for term in terms_of(word)[:1]]
    if not terms:
        return []
    notes = []
    for memory, _, text in unseen(context, keyword_matches(context, list(dict.fromkeys(terms)))[1]):
        own = _plain(f"{memory.title or ''} {memory.content[:20_000]}")
        if any(_plain(name) in own for name in names):
            notes.append((memory, memory.content if len(memory.content) <= _LENGTH else text, reason))
    return notes


def _plain(text: str) -> str:
    """Only the words, with a space on either side of each."""
    return f" {' '.join(re.findall(_WORD, text.lower()))} "


def _of_files(context: RecallContext, printed: list[str]) -> list[Note]:
    """A tie to a folder or a glob does not count, since it would speak at every failure."""
    root, paths = context.workspace.root, []
    for file in printed if root else ():
        places = (code.within(root, str(Path(folder, file))) for folder in (context.request.cwd, str(root)))
        found = next((path for path in places if root and path and is_present(root, path)), None)
        # The command may have changed its folder, and Go prints only a file's name.
        endings = [] if found else code_ties.ending_with(context.tx, context.namespaces, f"/{file}")
        paths += [found] if found else endings * (len(endings) == 1)
    ties = tied_to(context.tx, context.namespaces, paths, context.checkout) if paths else {}
    reasons = {key: tie.reason for key, tie in ties.items() if tie.is_exact}
    tied = memories.by_key(context.tx, list(reasons), context.wanted).values() if reasons else ()
    ranked = sorted(tied, key=lambda one: (-one.importance_score, -one.key))
    return [(one, one.content, reasons[one.key]) for one in ranked]


def _is_test_file(file: str) -> bool:
    """Every crate has a `lib.rs`, so that name alone says nothing."""
    return any(word in file.rpartition("/")[2] for word in ("test_", "_test", ".test.", ".spec."))


def _quoting(context: RecallContext) -> list[Note]:
    lines = [message_in(line[:400]) for line in context.request.text.splitlines()]
    lines = [line for line in lines if line and not line.startswith("Exit code")]
    telling = [line for line in lines if any(sign in line.lower() for sign in _SIGNS)]
    chosen = list(dict.fromkeys([*telling[: _LINES // 2], *telling[-_LINES // 2 :], *lines[-2:]]))
    quotes = {quote for line in chosen for quote in _runs(_lasting_terms(line))}
    codes = set(re.findall(CODE, "\n".join(chosen)))
    terms = list(dict.fromkeys(term for line in chosen for term in _lasting_terms(line)))
    if not (quotes or codes):
        return []
    notes = []
    for memory, _, text in unseen(context, keyword_matches(context, terms)[1][:8]):
        own = f"{memory.title or ''} {memory.content[:20_000]}"
        words = f" {' '.join(_lasting_terms(own))} "
        if any(quote in words for quote in quotes) or codes.intersection(re.findall(CODE, own)):
            notes.append((memory, memory.content if len(memory.content) <= _LENGTH else text, "quotes the error"))
    return notes


def _lasting_terms(text: str) -> list[str]:
    return terms_of(re.sub(_PASSING, " ", text))


def _runs(terms: list[str]) -> list[str]:
    size = min(_QUOTED, len(terms))
    return [f" {' '.join(terms[n : n + size])} " for n in range(len(terms) - size + 1)] if size >= _SHORTEST else []
