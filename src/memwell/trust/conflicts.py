"""Whether a new statement seems to change an old one.

Similarity cannot tell: an update is no closer to what it replaces than two notes of one template are
to each other. Nor can the NLI model, to which any two different subjects contradict. So rules decide
whether the subject is the same, and the model is asked only where they cannot tell a change from a
restatement. The rules read English; in other languages they see changed numbers and names.
"""

from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from memwell.records import ConflictType, Inference, Memory
from memwell.text.passages import split_passages
from memwell.text.terms import terms_of
from memwell.trust.wording import Statement, Word, read, word_set

Sign = Literal["value", "denial", "change", "wording", "same"]

_LONGEST_STATEMENT = 600
_MOST_PASSAGES = 200
# The share of their words that two statements have in common, in order, if they follow one template.
_TEMPLATE = 0.5
_ENTAILS = 0.6
# Up to this many words of substance, a statement makes one claim, so any sign in it bears on that claim.
_ONE_CLAIM = 8
# The words within which a sentence names its subject.
_OPENING = 4
# How sure of a contradiction the model must be, by what else points to one.
_BARS: dict[Sign, float] = {"change": 0.3, "value": 0.45, "denial": 0.5, "wording": 0.6}

_DESCRIPTIONS: dict[Sign, str] = {
    "value": "It gives another value for the same subject.",
    "denial": "One of the two denies what the other says.",
    "change": "It tells of a change to the same subject.",
    "wording": "It seems to contradict a note on the same subject.",
    "same": "It says the same in other words.",
}
# As the analyser stems them.
_UNITS = word_set("ms sec second min minut h hour day week month quarter year pm"), word_set("byte kb mb gb tb mib gib")
_ARTICLES = word_set("a an the")
_VERBS = word_set("is are was were has have had do does must should can may will use run get go live need requir take")


class Verdict(NamedTuple):
    conflict: ConflictType | None = None
    description: str = ""
    is_another_subject: bool = False


class Comparison(NamedTuple):
    """What the rules found. `sign` stands without the model; `suspected` is put to it, and its answer decides."""

    sign: Sign | None = None
    suspected: Sign | None = None
    is_another_subject: bool = False

    def verdict(self, inference: Inference | None) -> Verdict:
        sign = self.sign
        if self.suspected and inference:
            if min(inference.old_follows, inference.new_follows) >= _ENTAILS:
                sign = "same"
            else:
                sign = self.suspected if inference.contradiction >= _BARS[self.suspected] else None
        if sign is None:
            return Verdict(is_another_subject=self.is_another_subject)
        return Verdict("duplicate" if sign == "same" else "contradicted", _DESCRIPTIONS[sign])


_ANOTHER_SUBJECT = Comparison(is_another_subject=True)


def statement(memory: Memory, about: str) -> str:
    """A short memory whole; of a long one, the passage that has most in common with `about`."""
    text = memory.content
    if len(text) > _LONGEST_STATEMENT:
        wanted = set(terms_of(about))
        spans = split_passages(text[: _MOST_PASSAGES * _LONGEST_STATEMENT])
        text = max((text[start:end] for start, end in spans), key=lambda part: len(wanted.intersection(terms_of(part))))
    return text


def compare(old_text: str, new_text: str, closeness: float) -> Comparison:
    old, new = read(old_text), read(new_text)
    if old.places and new.places and old.places.isdisjoint(new.places):
        return _ANOTHER_SUBJECT
    matcher = SequenceMatcher(None, [word.key for word in old.words], [word.key for word in new.words], autojunk=False)
    if matcher.ratio() >= _TEMPLATE:
        edits = [
            _Edit(_meant(old.words[a:b]), _meant(new.words[c:d]), _is_subject(old.words[:a]))
            for step, a, b, c, d in matcher.get_opcodes()
            if step != "equal"
        ]
        if found := _by_template(old, new, edits):
            return found
    return _by_topic(old, new, closeness)


class _Edit(NamedTuple):
    old: list[Word]
    new: list[Word]
    is_in_subject: bool


def _meant(words: Sequence[Word]) -> list[Word]:
    return [word for word in words if word.role != "filler"]


def _is_subject(before: Sequence[Word]) -> bool:
    """Whether what follows these opening words still names what the sentence is about."""
    return len(_meant(before)) <= 1 and not any(word.key in _VERBS or word.key in ("we", "i") for word in before)


def _by_template(old: Statement, new: Statement, edits: Sequence[_Edit]) -> Comparison | None:
    kept = old.keys("plain", "name", "value") & new.keys("plain", "name", "value")

    def own(words: list[Word]) -> list[Word]:
        return [word for word in words if word.key not in kept and word.role != "denial"]

    edits = [edit._replace(old=own(edit.old), new=own(edit.new)) for edit in edits]
    swaps = [edit for edit in edits if edit.old and edit.new]
    values = [edit for edit in swaps if _is_value_swap(edit) and not edit.is_in_subject]
    others = [edit for edit in swaps if edit not in values]
    flips = bool(old.keys("denial")) != bool(new.keys("denial"))
    changes = new.tells_of_change and not old.tells_of_change
    if changes:
        return None
    if any(edit.is_in_subject for edit in others) or (others and (values or flips or len(others) > 1)):
        return _ANOTHER_SUBJECT
    if any(edit.is_in_subject and (edit.old or edit.new) for edit in edits) and (values or flips or others):
        return _ANOTHER_SUBJECT
    if new.tells_of_addition and not old.tells_of_addition:
        return Comparison()
    if values:
        return Comparison("value")
    if flips:
        return Comparison("denial", "denial" if any(edit.old or edit.new for edit in edits) else None)
    if others and old.keys("denial"):
        # Two prohibitions can both hold.
        return _ANOTHER_SUBJECT
    if others:
        are_names = all(word.role == "name" for word in others[0].old + others[0].new)
        return Comparison("value") if are_names else Comparison(suspected="wording")
    is_same = [word for word in old.words if word.key not in _ARTICLES] == [
        word for word in new.words if word.key not in _ARTICLES
    ]
    return Comparison("same") if is_same else Comparison(suspected="wording")


def _is_value_swap(edit: _Edit) -> bool:
    """A value gives way to another that measures the same: "8 hours" to "2 days", but not "50 rows" to "10 MB"."""
    kinds = {word.kind for word in edit.old} & {word.kind for word in edit.new}
    rests = [{word.key for word in words if not word.kind} for words in (edit.old, edit.new)]
    is_same_measure = not all(rests) or any(rests[0] & units and rests[1] & units for units in _UNITS)
    return bool(kinds - {""}) and is_same_measure and max(len(edit.old), len(edit.new)) <= 3


def _by_topic(old: Statement, new: Statement, closeness: float) -> Comparison:
    topic, said = old.keys("plain", "name"), new.keys("plain", "name")
    shared = len(topic & said) / max(1, len(topic))
    is_one_claim = len(topic) <= _ONE_CLAIM and len(said) <= 2 * _ONE_CLAIM
    swapped = _kinds_only_in(old, new) & _kinds_only_in(new, old)
    changes = new.tells_of_change and not old.tells_of_change
    # "We use Postgres" says little but the name, so "We moved to MySQL" has nothing else to share with it.
    if changes and is_one_claim and swapped - {"number"} and closeness >= 0.25 and len(topic - said) <= 2:
        return Comparison("change")
    if closeness + shared < 0.45 or not (is_one_claim or shared >= 0.35):
        return Comparison()
    if changes:
        keeps_values = bool(old.keys("value")) and not _kinds_only_in(old, new)
        is_plain = not keeps_values and (closeness >= 0.65 or (closeness >= 0.5 and bool(swapped)))
        return Comparison("change" if is_plain else None, "change")
    if _differ_in_subject(old, new):
        return _ANOTHER_SUBJECT
    if new.tells_of_addition and not swapped:
        return Comparison()
    if swapped and closeness >= 0.45:
        return Comparison(suspected="value")
    return Comparison(suspected="wording" if closeness + shared >= 0.62 else None)


def _kinds_only_in(one: Statement, other: Statement) -> set[str]:
    """The kinds of the values and tools that `one` has and `other` lacks."""
    held = other.keys("value", "name")
    return {word.kind for word in one.words if word.kind and word.role != "filler" and word.key not in held}


def _differ_in_subject(old: Statement, new: Statement) -> bool:
    """Both open alike but for other things: "Fuel surcharge…" and "Remote area surcharge…"."""
    keys = [word.key for word in old.words], [word.key for word in new.words]
    for place, word in enumerate(old.words[:_OPENING]):
        if (word.role != "filler" or word.key in _VERBS) and word.key in keys[1][:_OPENING]:
            own = {word.key for word in _meant(old.words[:place])} - set(keys[1])
            others = {word.key for word in _meant(new.words[: keys[1].index(word.key)])} - set(keys[0])
            return bool(own and others)
    return False
