"""For a prompt: the few notes that are sure enough to help with it."""

from collections.abc import Callable
from typing import NamedTuple

from memwell.recall.context import RecallContext
from memwell.recall.found import Found, Note
from memwell.recall.frame import Frame
from memwell.recall.words import keyword_matches, unseen
from memwell.retrieval import evidence
from memwell.retrieval.evidence import BY_WORDS, SURE, WordEvidence
from memwell.storage import memories
from memwell.storage.candidates import Candidate
from memwell.text.entries import needle
from memwell.text.terms import ends_of, identifiers_in, marked, query_terms
from memwell.trust.redaction import find_secrets
from memwell.workspace import code

_MOST = 3
_MOST_TIED = 2
_LENGTH = 400
_SEARCHED_FOR_SECRETS = 2_000
# Beside a better note, another is shown only if its odds are at least this share of that one's.
_SHARE_OF_BEST_ODDS = 0.3


class Match(NamedTuple):
    candidate: Candidate
    confidence: float
    best_passage: int


Matcher = Callable[[RecallContext], list[Match]]


def find(context: RecallContext, matcher: Matcher | None) -> Found:
    """Without a `matcher`, which is a server's, only words are matched."""
    prompt = ends_of(context.request.text.strip())
    if not (terms := query_terms(prompt)):
        return Found({})
    # Only the best few count, seen or not: asking again must not bring up ever weaker ones.
    chosen = _surest(matches(context, matcher))
    confidences = {match.candidate.key: match.confidence for match in chosen}
    notes: list[Note] = []
    for memory, candidate, text in unseen(context, [(match.candidate, match) for match in chosen]):
        shared = [term for term in terms if needle(term) in candidate.terms][:6]
        words = dict.fromkeys(word for word, is_shared in marked(prompt, shared) if is_shared) if shared else {}
        why = f"shares {', '.join(list(words)[:6] or shared)}" if shared else "close in meaning"
        # The reason goes into the receipt, which would keep a secret after its note is gone.
        if shared and (find_secrets(prompt) or find_secrets(text[:_SEARCHED_FOR_SECRETS])):
            why = "shares words"
        notes.append((memory, text, f"{why}; confidence {confidences[memory.key]:.2f}"))
    return Found({"matching": notes})


def matches(context: RecallContext, matcher: Matcher | None) -> list[Match]:
    prompt = ends_of(context.request.text.strip())
    return matcher(context) if matcher else _by_words(context, prompt, query_terms(prompt))


def for_prompt(context: RecallContext, found: Found) -> Frame:
    notes = [note for note in found.notes("matching") if context.is_new(note[0])]
    frame = context.frame("Memory has notes that match this prompt.", context.settings.prompt_tokens)
    context.show(frame, notes + _on_files_named(context, ends_of(context.request.text.strip())), _MOST, _LENGTH)
    return frame


def _on_files_named(context: RecallContext, prompt: str) -> list[Note]:
    """A client attaches a file that is named with an @, so the hook for reading it never runs."""
    root = context.workspace.root
    if not (root and (paths := code.files_named(root, prompt.replace(" @", " ").removeprefix("@")))):
        return []
    from memwell.retrieval.ties import tied_to

    ties = tied_to(context.tx, context.namespaces, paths, context.checkout)
    exact = [key for key, tie in ties.items() if tie.is_exact]
    tied = sorted(memories.by_key(context.tx, exact, context.wanted).values(), key=lambda one: -one.importance_score)
    return [(one, one.content, ties[one.key].reason) for one in tied[:_MOST_TIED] if context.is_new(one)]


def _surest(matches: list[Match]) -> list[Match]:
    sure = sorted((match for match in matches if match.confidence >= SURE), key=lambda match: -match.confidence)
    # Of a document, only the best chunk counts.
    distinct: dict[str | int, Match] = {}
    for match in sure:
        distinct.setdefault(match.candidate.parent_id or match.candidate.key, match)
    return [match for match in distinct.values() if _odds(match) >= _SHARE_OF_BEST_ODDS * _odds(sure[0])][:_MOST]


def _odds(match: Match) -> float:
    # A note that is all but certain does not push out one that is very likely.
    return min(match.confidence, 0.99) / (1 - min(match.confidence, 0.99))


def _by_words(context: RecallContext, prompt: str, terms: list[str]) -> list[Match]:
    keywords, found = keyword_matches(context, terms)
    if not found:
        return []
    words = WordEvidence(terms, identifiers_in(prompt), keywords, keywords.corpus.searched)
    scored = []
    for candidate, match in found:
        odds = evidence.log_odds(evidence.weights_of(BY_WORDS), words.of(candidate.terms, match))
        scored.append(Match(candidate, evidence.confidence(odds, context.settings.eagerness), match.best_passage))
    return scored
