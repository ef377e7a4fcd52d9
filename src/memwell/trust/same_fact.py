"""Whether a new note states the very fact of an old one, so that one of the two can go.

A flag only has to be worth a look. Acting on one takes more: every word of substance in the old note must stand in the
new one, but for the one thing that has changed. An update in other words fails this test, and is left to the caller.
"""

import re
from collections.abc import Sequence
from typing import Literal

from memwell.records import Memory
from memwell.trust.wording import Statement, Word, read, word_set

Doubt = Literal["another fact", "old says more", "new says more"]

_CLAUSE_END = re.compile(r"(?<=[.!?;])\s|[\n。！？；]| (?=(?:and|but|so|which|because|since) )")
# These words are spelt as the analyser stems them.
_CARRY_NO_FACT = word_set("use run set live happen current go forward longer anymor")
_UNITS = word_set("ms s sec second min minut h hour day week month quarter year am pm byte kb mb gb tb kib mib gib")
# What follows one of these is the single answer to a question: "The default branch is main".
_GIVE_THE_ANSWER = word_set("is are be use prefer")
# What follows one of these is one of many: a team that owns one service may own another.
_TAKE_MANY = word_set(
    "own maintain support accept allow includ contain depend need requir call import read see add check ignor like know"
)
_PUT_IN_ORDER = word_set("over than before after not")
_ARTICLES = word_set("a an the")


def doubt(old: Memory, new: Memory, *, say_the_same: bool, drops_new: bool) -> Doubt | None:
    """Why `new` cannot be taken for another statement of all that `old` says, or None if it can.

    `say_the_same` tells that the two were judged to be duplicates. With `drops_new`, `new` may not add anything.
    """
    if _is_set_apart_by_title(old, new) and _is_set_apart_by_title(new, old):
        return "another fact"
    before, after = _clauses(old.content), _clauses(new.content)
    if not (before and after):
        return "another fact"
    if say_the_same and len(before) == len(after) == 1 and _may_be_reworded(before[0], after[0]):
        return None
    if not _restates_all(before, after):
        is_one_of_many = len(before) > 1 and any(_restates(clause, after[0]) for clause in before)
        return "old says more" if is_one_of_many else "another fact"
    if drops_new and (len(after) > len(before) or any(map(_goes_on, before, after))):
        return "new says more"
    return None


def _is_set_apart_by_title(one: Memory, other: Memory) -> bool:
    """A title may be all that tells two notes apart, as with "Staging" and "Production"."""
    own = {word.key for word in _substance(read(one.title or ""))}
    return bool(own) and not own <= {word.key for word in read(f"{one.content}\n{other.title or ''}").words}


def _clauses(text: str) -> list[Statement]:
    return [clause for clause in map(read, _CLAUSE_END.split(text)) if clause.words]


def _may_be_reworded(old: Statement, new: Statement) -> bool:
    """The model overlooks another name or number, and words that have changed places."""
    has_same_details = old.keys("value", "name") == new.keys("value", "name") and old.places == new.places
    return has_same_details and old.keys("plain") != new.keys("plain")


def _keys(words: Sequence[Word]) -> list[str]:
    return [word.key for word in words if word.key not in _ARTICLES]


def _substance(clause: Statement) -> list[Word]:
    return [word for word in clause.words if word.role not in ("filler", "denial") and word.key not in _CARRY_NO_FACT]


def _restates_all(before: Sequence[Statement], after: Sequence[Statement]) -> bool:
    """Each old clause stands in the new note, in order, and at most one has changed.

    Both must open alike, because an opening such as "For reports:" narrows all that follows it.
    """
    changed, remaining = 0, iter(after)
    for place, old in enumerate(before):
        candidates = remaining if place else [next(remaining)]
        new = next((clause for clause in candidates if _restates(old, clause) or _goes_on(old, clause)), None)
        if new is None:
            return False
        changed += _keys(old.words) != _keys(new.words)
    return changed <= 1


def _goes_on(old: Statement, new: Statement) -> bool:
    """The new clause is the old one, word for word, and then some more."""
    opening, whole = _keys(old.words), _keys(new.words)
    return len(whole) > len(opening) and whole[: len(opening)] == opening


def _restates(old: Statement, new: Statement) -> bool:
    if _keys(old.words) == _keys(new.words):
        return True
    before, after = _substance(old), _substance(new)
    if not before or old.places != new.places or (_adds(new) and not _adds(old)):
        return False
    old_keys, new_keys = _keys(before), _keys(after)
    shared = set(old_keys) & set(new_keys)
    gone = [word for word in before if word.key not in shared]
    come = [word for word in after if word.key not in shared]
    flips = bool(old.keys("denial")) != bool(new.keys("denial"))
    if not (gone or come):
        # "Merge main into release" and its reverse can both hold; "Prefer tabs over spaces" and its reverse cannot.
        return old_keys == new_keys or new.tells_of_change or not _PUT_IN_ORDER.isdisjoint(_keys(old.words))
    if flips:
        return False
    if not gone and new.tells_of_change:
        # "Raised from 20 to 50" names the old value too.
        gone = [word for word in before if word.kind and word.kind == come[0].kind]
    return _is_new_answer(old, gone, new, come)


def _adds(clause: Statement) -> bool:
    return clause.tells_of_addition or clause.words[-1].key == "too"


def _is_new_answer(old: Statement, gone: Sequence[Word], new: Statement, come: Sequence[Word]) -> bool:
    """Whether the words that differ give one question another answer, and do not ask another question."""
    was, now = _one_answer(old, gone), _one_answer(new, come)
    if was is None or now is None or was.kind != now.kind:
        return False
    place = old.words.index(was)
    opening = _keys(old.words[:place])
    is_amount = not _UNITS.isdisjoint(_keys(old.words[place : place + 2]))
    # "For 30 days" is an answer, but "for tier 1" is a part of the question.
    if not opening or ("for" in opening[-2:] and not is_amount):
        return False
    if was.kind == "number":
        return True
    if not new.tells_of_change and (old.keys("denial") or not _TAKE_MANY.isdisjoint(opening)):
        # Two prohibitions can both hold, as can two items of a list.
        return False
    return was.role == now.role != "plain" or opening[-1] in _GIVE_THE_ANSWER


def _one_answer(clause: Statement, words: Sequence[Word]) -> Word | None:
    """The first of `words`, if they are one word, or one name, date or amount: "Ana Silva", "3 March", "8 hours"."""
    if not words:
        return None
    start = clause.words.index(words[0])
    stand_together = clause.words[start : start + len(words)] == list(words)
    is_name = all(word.role == "name" for word in words)
    is_value = all(word.role == "value" or word.key in _UNITS for word in words)
    return words[0] if len(words) == 1 or (stand_together and (is_name or is_value)) else None
