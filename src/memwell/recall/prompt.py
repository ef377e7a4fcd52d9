"""For a prompt: the few notes that share enough rare words with the prompt."""

from memwell.recall.context import RecallContext
from memwell.recall.frame import Frame
from memwell.recall.words import keyword_matches, unseen
from memwell.text.entries import needle
from memwell.text.terms import identifiers_in, is_bigram, query_terms

_MOST = 3
_LENGTH = 400
# A long prompt is usually a pasted log, with the request at one end.
_ENDS_KEPT = 1_000
# In words that only one memory has. One such word is a coincidence, and two are seldom one.
_STRONG = 1.45
# A prompt whose own words no memory has is about something else, even if the others match.
_IF_ALL_UNKNOWN = 0.5
# Past this many terms, each adds to what some note will match by chance.
_USUAL_TERMS, _PER_FURTHER_TERM = 20, 0.025
_SHARE_OF_BEST = 0.6


def for_prompt(context: RecallContext) -> Frame | None:
    prompt = context.request.text
    prompt = prompt if len(prompt) <= 2 * _ENDS_KEPT else f"{prompt[:_ENDS_KEPT]}\n{prompt[-_ENDS_KEPT:]}"
    if not (terms := query_terms(prompt)):
        return None
    keywords, matches = keyword_matches(context, terms)
    if not matches:
        return None
    needed = _STRONG + _IF_ALL_UNKNOWN * keywords.unknown_share + _PER_FURTHER_TERM * max(0, len(terms) - _USUAL_TERMS)
    # A word of Chinese or Japanese is one or two bigrams, and neighbouring words add one more.
    needed *= 1.5 if is_bigram(terms[0]) else 1
    needed = max(needed, _SHARE_OF_BEST * keywords.strength(matches[0][1]))
    names = [needle(name) for name in identifiers_in(prompt)]
    strong = [
        (candidate, match)
        for candidate, match in matches
        if keywords.strength(match) >= needed or any(name in candidate.terms for name in names)
    ]
    frame = Frame("Memory has notes that match this prompt.", context.settings.prompt_tokens)
    # Only the best few count, seen or not: asking again must not bring up ever weaker ones.
    notes = (
        (memory, text, "shares " + ", ".join([term for term in terms if needle(term) in candidate.terms][:6]))
        for memory, candidate, text in unseen(context, strong[:_MOST])
    )
    context.show(frame, notes, _MOST, _LENGTH)
    return frame
