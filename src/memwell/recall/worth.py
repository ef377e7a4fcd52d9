"""Which notes are worth the tokens of every session, whatever it turns out to be about."""

import re

from memwell.records import Memory
from memwell.text.initial_scores import initial_importance

PREFERENCE_TYPES = ("preference", "preferences", "user-preference", "user_preference", "feedback", "user")
RULE_TYPES = ("convention", "rule", "policy", "constraint", "guideline")
# These are news for a while. Afterwards they wait for a prompt that they fit.
NEWS_TYPES = ("decision", "lesson")
_NEWS_MILLISECONDS = 14 * 86_400_000
_IMPORTANT, _UNIMPORTANT = 0.7, 0.3
_OPENING_LENGTH = 200

# The claims that a note can have on every session, the strongest first.
IMPORTANT, IN_USE, RULE = "marked as important", "often used", "a standing rule"
NEWS, ORDER, DUTY = "a recent decision or lesson", "reads as a rule", "reads as a duty"
STRONG_CLAIMS = (IMPORTANT, IN_USE, RULE)
WEAK_CLAIMS = (NEWS, ORDER, DUTY)

_PREFERENCE = (
    r"(?:(?:i|(?:the )?user)(?: \w+ly| always| never| do not| don't| does not| doesn't)?"
    r" (?:prefers?|likes?|dislikes?|hates?)"
    r"|(?:i|(?:the )?user) (?:always |never )wants?|(?:(?:my|user|user's) )?preferences?:"
    r"|(?:the )?user (?:said|says|asked|asks|wants)(?: us)?(?: to)?:? (?:always|never|not to|no|do not|don't))\s"
)
# An order, or a statement about how the whole project works.
_RULE = (
    r"(?:^|[:;] |^(?:when|before|after|if|in|for) [^,]*, )(?:we |please |you must )?"
    r"(?:always|never|do not|don't|avoid|prefer)\s"
    r"|^(?:use|only use|(?:rule|convention|important):)\s|^\S+ only[.,;:]"
    r"|^(?:we|(?:this|the|our) (?:project|repo|repository|codebase|team))(?: only)?"
    r" (?:use|deploy|install|build|release|test|follow|require|target|prefer)s?\s"
)


def opens_every_session(memory: Memory) -> bool:
    return memory.is_pinned or is_preference(memory)


def is_preference(memory: Memory) -> bool:
    if _is_played_down(memory):
        return False
    if memory.scope == "user" or _kind(memory) in PREFERENCE_TYPES:
        return True
    if any(tag.lower() in ("preference", "preferences") for tag in memory.tags):
        return True
    return bool(re.match(_PREFERENCE, _opening(memory)))


def claim_of(memory: Memory, now: int, *, is_in_use: bool) -> str | None:
    if _stated_importance(memory) >= _IMPORTANT:
        return IMPORTANT
    # A note with ties comes by itself when it is needed.
    is_tied = bool(memory.trigger or memory.files) and not memory.hold
    if is_tied or memory.is_stale or _is_played_down(memory) or _is_scrap(memory):
        return None
    if is_in_use:
        return IN_USE
    if memory.hold or _kind(memory) in RULE_TYPES:
        return RULE
    if _kind(memory) in NEWS_TYPES and now - memory.asserted_at < _NEWS_MILLISECONDS:
        return NEWS
    opening = _opening(memory)
    if re.search(_RULE, opening):
        return ORDER
    return DUTY if " must " in opening else None


def _stated_importance(memory: Memory) -> float:
    """What someone set, or 0. The score itself also moves with reads and with time."""
    if memory.importance_is_fixed:
        return memory.importance_score
    given = memory.first_importance or 0
    # An import may bring a score. One that the wording alone explains was not set by anyone.
    is_brought = memory.provenance in ("import", "vault_sync") and given >= _IMPORTANT
    return given if is_brought and given > initial_importance(memory.content) else 0


def _is_played_down(memory: Memory) -> bool:
    return bool(memory.importance_is_fixed) and memory.importance_score <= _UNIMPORTANT


def _is_scrap(memory: Memory) -> bool:
    """Extraction by rule keeps the rest of a sentence after a cue, which says little without its beginning."""
    return memory.provenance == "learning_extraction" and memory.content[:1].islower()


def _kind(memory: Memory) -> str:
    return (memory.document_type or "").lower()


def _opening(memory: Memory) -> str:
    """The first sentence, in lower case."""
    text = " ".join(memory.content[:_OPENING_LENGTH].lower().replace("’", "'").split()).lstrip("-*# ")
    return text.partition(". ")[0] + "."
