"""What a note is about and which values it gives, clause by clause, so that two wordings can be compared."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from memwell.text.terms import terms_of
from memwell.trust.wording import Word, read, word_set

# A reason or an aside does not say what a claim is about.
_CLAUSE_END = re.compile(
    r"""(?x) (?<=[.!?;])\s | [\n。！？；] | \s\( | \)[\s,] | ,?\ (?:because|since|so|which|but)\s
      | ,\ (?:as|and)\ (?=\w) | \ after\ (?=[a-z]+ing\ |the\ )
      | \ to\ (?=(?:save|avoid|keep|make|match|reduce|stay|prevent|cut|fix)\ )"""
)
_PAST = re.compile(r"\b(?:was|were)\b")
_HYPHEN = re.compile(r"(?<=\w)-(?=[a-z]{2})")
_MOST_CLAUSES = 12
# The share of a claim's subject that another note must have, to be about the same thing.
SAME_SUBJECT = 0.75
# What follows one of these is what held before: "from 20", "instead of Jest", "dropped 3.9".
_FORMER = re.compile(
    r"""(?ix) \b(?:
        (?P<weak>from) | instead\ of | rather\ than | no\ longer | used\ to | previously | formerly | replace[sd]
      | dropped | removed | retired | deprecated | ditched | stopped | renamed | moved\ off
      | (?<=[,;]\ )was | (?<=\()was
    )\ (?P<former> (?: (?!(?:to|with|for|in|on|by|and|as)\b) [^\s,;]+\ ? ){1,4} )"""
)
_MOVE = re.compile(r"(?i)\b(?:mov|migrat|switch|port)ed\b")
_NEWCOMER = re.compile(r"(\w+) (?:has |have )?(?:took|takes|taken|replace[sd])\b")
# Code, a link, a label, or words to the reader.
_ORDER_OR_CODE = re.compile(
    r"""(?ix) ` | \]\( | ^[^.:]{1,40}(?::|\ [-–—])\s | \byour?\b | ^\W*(?:
        do | don't | never | always | only | no | if | when | before | after | use | run | add | see | read | write
      | keep | make | check | create | update | follow | avoid | prefer | ensure | include | put | set | ask | open
      | push | commit | test
    )\b"""
)
# These words are spelt as the analyser stems them.
_UNITS = {
    **dict.fromkeys(word_set("ms millisecond s sec second min minut h hour day week month quarter year"), "time"),
    **dict.fromkeys(word_set("byte kb mb gb tb kib mib gib"), "size"),
}
# They say that something is measured, used or changed, and not what.
_NO_SUBJECT = frozenset(_UNITS).union(
    terms_of(
        """limit maximum max minimum min least oldest cap threshold number size length lifetime ttl interval retention
        default value version last expire expiry keep kept live take took taken get got go goes went gone run use set
        need require must may allow support per every all only up down out off over back longer anymore new old
        current today one above below within later rather"""
    )
)


class Value(NamedTuple):
    key: str
    # What it measures or counts, or the kind of tool that it is. Empty for a bare number.
    measure: str
    is_number: bool
    is_tool: bool = False


class Claim(NamedTuple):
    subject: frozenset[str]
    values: frozenset[Value]
    # Each word of the subject that follows another, with that one: ("access", "token").
    compounds: frozenset[tuple[str, str]]
    # It tells what once happened, which no later change makes untrue.
    is_event: bool


class Reading(NamedTuple):
    claims: list[Claim]
    # Every word, with those of the title and the parts of names and paths.
    vocabulary: frozenset[str]
    names: frozenset[str]
    # The names and values that it gives as those of the past.
    former: frozenset[str]
    # The phrases that it says no longer apply: "XML responses" in "We dropped XML responses".
    given_up: list[frozenset[str]]
    denies: bool
    moves: bool
    # It tells in plain sentences how things are. To the NLI model, any two orders or lines of code contradict.
    is_description: bool

    @property
    def subject(self) -> frozenset[str]:
        return frozenset(word for claim in self.claims for word in claim.subject)

    @property
    def values(self) -> frozenset[Value]:
        return frozenset(value for claim in self.claims for value in claim.values)

    def share_of(self, words: frozenset[str]) -> float:
        """How many of these words it has, from 0 to 1."""
        return len(words & self.vocabulary) / max(1, len(words))


@lru_cache(maxsize=64)
@lru_cache(maxsize=64)
def read_note(text: str, title: str = "") -> Reading:
    clauses = [clause for clause in _CLAUSE_END.split(text) if clause.strip()]
    whole = read(f"{title}\n{text}")
    vocabulary = {*terms_of(f"{title}\n{text}"), *whole.keys("plain", "name", "value")}
    # "We" keeps a name from being read as the first word of a sentence.
    past = [(read(f"we {found['former']}"), found["weak"]) for found in _FORMER.finditer(text)]
    return Reading(
        claims=[_claim(clause) for clause in clauses[:_MOST_CLAUSES]],
        vocabulary=frozenset(vocabulary),
        names=frozenset(whole.keys("name") | _opening_name(text)),
        former=frozenset(key for phrase, _ in past for key in phrase.keys("name", "value")),
        given_up=[frozenset(phrase.keys("plain", "name") - _NO_SUBJECT) for phrase, is_weak in past if not is_weak],
        denies=bool(whole.keys("denial")),
        moves=bool(_MOVE.search(text)),
        is_description=not _ORDER_OR_CODE.search(text),
    )


def _opening_name(text: str) -> set[str]:
    """A capital does not show whether the first word is a name, but in "Tomas took over" it is."""
    found = _NEWCOMER.match(text)
    return set(terms_of(found[1])) if found else set()


def _claim(clause: str) -> Claim:
    statement = read(_HYPHEN.sub(" ", clause))
    words = statement.words
    values = (_value(word, words[place + 1 : place + 3]) for place, word in enumerate(words) if word.kind)
    subject = statement.keys("plain", "name") - _NO_SUBJECT
    compounds = (
        (first.key, second.key)
        for first, second in pairwise(words)
        if {first.key, second.key} <= subject and not first.kind
    )
    is_event = bool(_PAST.search(clause)) and not statement.tells_of_change
    return Claim(frozenset(subject), frozenset(filter(None, values)), frozenset(compounds), is_event)


def _value(word: Word, following: Sequence[Word]) -> Value | None:
    if word.role == "filler":
        return None
    if word.kind != "number":
        return Value(word.key, word.kind, is_number=False, is_tool=word.role == "name")
    # A unit may be written against its number, as in "30s", "80%" or "$5".
    unit = re.sub(r"^v|[\d.]", "", word.key)
    if not unit and following and following[0].role in ("plain", "name"):
        # In "two full days" it comes second.
        unit = following[-1].key if following[-1].key in _UNITS else following[0].key
    return Value(word.key, _UNITS.get(unit, unit), is_number=True)


def shared_subject(old: Reading, new: Reading) -> float:
    """From 0 to 1. A short note may name a part of what a longer one does."""
    return max(old.share_of(new.subject), new.share_of(old.subject))


def name_other_kinds(old: Reading, new: Reading) -> bool:
    """Each speaks of its own kind of one thing: "access tokens" and "refresh tokens"."""
    before, after = ({pair for claim in note.claims for pair in claim.compounds} for note in (old, new))
    in_old = {thing for kind, thing in before if kind not in new.vocabulary}
    in_new = {thing for kind, thing in after if kind not in old.vocabulary}
    return bool(in_old & in_new - {thing for _, thing in before & after})


def measure_other_things(old: Reading, new: Reading) -> bool:
    """Both give numbers, and none of one is like any of the other: "5,000 rows" and "10 MB"."""
    before, after = ([value for value in note.values if value.is_number] for note in (old, new))
    return bool(before and after) and not any(_are_alike(one, other) for one in before for other in after)


def has_rival_value(old: Reading, new: Reading) -> bool:
    return any(_rivals(old, new, value) for value in new.values)


def gives_another_value(old: Reading, new: Reading) -> bool:
    """Whether a new claim has the subject of an old one, and another value of the same measure."""
    for claim in new.claims:
        rivals = {rival for value in claim.values for rival in _rivals(old, new, value)}
        subject = claim.subject - new.former - {value.key for value in claim.values if value not in old.values}
        known = old.share_of(subject)
        for earlier in old.claims:
            if known >= 0.5 and rivals & earlier.values:
                repeated = new.share_of(earlier.subject - {value.key for value in rivals})
                if max(known, repeated) >= SAME_SUBJECT:
                    return True
    return False


def names_what_it_replaces(old: Reading, new: Reading, *, is_close: bool) -> bool:
    """As "took over the ledger from Priya" does for "Priya owns the ledger", but not for all that is said of Priya."""
    replaced = new.former & old.vocabulary
    swaps_tool = bool(replaced) and has_rival_tool(old, new)
    if old.denies or old.former & new.former or (name_other_kinds(old, new) and not swaps_tool):
        return False
    # What it is about, apart from the old name and the new one.
    rest = new.subject - new.former - (new.names - old.vocabulary)
    if is_close and not any(old.given_up):
        for phrase in new.given_up:
            if old.share_of(phrase) == 1 and (len(phrase) > 1 or not rest - phrase or old.share_of(rest - phrase)):
                return True
    if not replaced:
        return False
    if not rest:
        return is_close or swaps_tool
    if swaps_tool:
        return old.share_of(rest) > 0
    # What is left of the shorter subject must be shared, up to two words.
    subjects = (claim.subject - replaced for claim in old.claims)
    return any(len(subject & rest) >= min(2, len(rest), len(subject)) for subject in subjects if subject)


def names_only_another_tool(old: Reading, new: Reading) -> bool:
    """All that ties "We moved to MySQL" to "We use Postgres" is that both name a database."""
    rest = new.subject - new.names
    return has_rival_tool(old, new) and len(old.subject) <= 4 and (not rest or old.share_of(rest) == 1)


def differ_only_in_name(old: Reading, new: Reading) -> bool:
    """Both say one thing of one subject, with another name: "CI runs on CircleCI" and "We moved CI to Drone"."""
    both_name_tools = all(any(value.is_tool for value in note.values) for note in (old, new))
    if both_name_tools and not (new.moves or has_rival_tool(old, new)):
        # A database and an error tracker are used side by side.
        return False
    fresh = new.names - old.vocabulary
    for claim in (claim for claim in new.claims if claim.subject & fresh):
        subject = claim.subject - fresh
        for earlier in old.claims:
            gone = (earlier.subject & old.names) - subject
            if subject and gone and earlier.subject - gone == subject:
                return True
    return False


def replaces_something_else(old: Reading, new: Reading) -> bool:
    """It names the number that held before, and the old note has another."""
    numbers = {value.key for value in new.values if value.is_number} & new.former
    return bool(numbers) and numbers.isdisjoint(old.vocabulary) and has_rival_value(old, new)


def has_rival_tool(old: Reading, new: Reading) -> bool:
    return any(_rivals(old, new, value) for value in new.values if value.is_tool)


def _rivals(old: Reading, new: Reading, value: Value) -> set[Value]:
    """The old values whose place this new one could take."""
    if value.key in new.former or value in old.values:
        return set()
    kept = {other.key for other in new.values} - new.former
    standing = (other for claim in old.claims if not claim.is_event for other in claim.values)
    return {other for other in standing if other.key not in kept and _are_alike(other, value)}


def _are_alike(old: Value, new: Value) -> bool:
    """A change often leaves out the unit, as in "was lowered to 10"."""
    return old.measure == new.measure or (old.is_number and new.is_number and not new.measure)
