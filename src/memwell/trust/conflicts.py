"""Whether a new statement seems to change an old one.

Similarity cannot tell: an update is no closer to what it replaces than two notes of one template are
to each other. Nor can the NLI model, to which any two different subjects contradict. So words decide
whether the subject is the same, and the model is asked only where they cannot tell a change from a
further detail. The rules read English; in other languages they see changed numbers and names.
"""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from memwell.records import ConflictType, Inference, Memory
from memwell.text.passages import split_passages
from memwell.text.terms import terms_of
from memwell.trust import claims
from memwell.trust.claims import Reading
from memwell.trust.wording import Statement, Word, read, word_set

Sign = Literal["value", "denial", "change", "wording", "same"]

_LONGEST_STATEMENT = 600
_MOST_PASSAGES = 200
# The share of their words that two statements have in common, in order, if they follow one template.
_TEMPLATE = 0.5
_ENTAILS = 0.6
_FEW_WORDS = 0.15
# Cosines only set floors. Below the first, shared words are chance; below the second, little else is looked into.
_RELATED, _CLOSE, _NEAR, _VERY_CLOSE = 0.25, 0.5, 0.64, 0.75
# From this cosine on, a note that the rules suspect is shown beside the old one, whatever the model says.
_BESIDE: dict[Sign, float] = {"value": 0.6, "change": _NEAR, "denial": _NEAR, "wording": _VERY_CLOSE}
_CODE = re.compile(r"`([^`\n]+)`")
# The words within which a sentence names its subject.
_OPENING = 4
# How sure of a contradiction the model must be, by how much else points to one. No answer reaches the last.
_LOW_BAR, _MIDDLE_BAR, _HIGH_BAR, _NO_FLAG = 0.3, 0.45, 0.62, 2.0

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
    bar: float = _HIGH_BAR
    is_another_subject: bool = False

    def verdict(self, inference: Inference | None) -> Verdict:
        sign = self.sign
        if self.suspected and inference:
            if min(inference.old_follows, inference.new_follows) >= _ENTAILS:
                sign = "same"
            else:
                sign = self.suspected if inference.contradiction >= self.bar else None
        if sign is None:
            return Verdict(is_another_subject=self.is_another_subject)
        return Verdict("duplicate" if sign == "same" else "contradicted", _DESCRIPTIONS[sign], self.is_another_subject)


_ANOTHER_SUBJECT = Comparison(is_another_subject=True)


def statement(memory: Memory, about: str) -> str:
    """A short memory whole; of a long one, the passage that has most in common with `about`."""
    text = memory.content
    if len(text) > _LONGEST_STATEMENT:
        wanted = set(terms_of(about))
        spans = split_passages(text[: _MOST_PASSAGES * _LONGEST_STATEMENT])
        text = max((text[start:end] for start, end in spans), key=lambda part: len(wanted.intersection(terms_of(part))))
    return text


def compare(old_text: str, new_text: str, closeness: float, old_title: str = "", new_title: str = "") -> Comparison:
    old, new = read(old_text), read(new_text)
    if old.places and new.places and old.places.isdisjoint(new.places):
        return _ANOTHER_SUBJECT
    before, after = claims.read_note(old_text, old_title), claims.read_note(new_text, new_title)
    found = _by_words(old, new, before, after, closeness)
    if _differ_in_code(old_text, new_text):
        # Where the code is the subject, it may have been renamed, or the two may be siblings.
        return Comparison("value", is_another_subject=found.is_another_subject)
    return found


def _by_words(old: Statement, new: Statement, before: Reading, after: Reading, closeness: float) -> Comparison:
    if new.tells_of_change and claims.names_what_it_replaces(before, after, is_close=closeness >= _CLOSE):
        return Comparison("change")
    matcher = SequenceMatcher(None, [word.key for word in old.words], [word.key for word in new.words], autojunk=False)
    if matcher.ratio() >= _TEMPLATE and (old.tells_of_change or not new.tells_of_change):
        edits = [
            _Edit(_meant(old.words[a:b]), _meant(new.words[c:d]), _is_subject(old.words[:a]))
            for step, a, b, c, d in matcher.get_opcodes()
            if step != "equal"
        ]
        found = _by_template(old, new, edits)
        if not found.sign and claims.measure_other_things(before, after):
            return Comparison(is_another_subject=found.is_another_subject)
        if found.sign or found.is_another_subject or not new.tells_of_change:
            return found
    if _differ_in_subject(old, new) or claims.name_other_kinds(before, after):
        return _ANOTHER_SUBJECT
    if claims.measure_other_things(before, after):
        return Comparison()
    may_differ = _part_after_first_word(old, new)
    if new.tells_of_change:
        return _by_told_change(before, after, closeness, may_differ=may_differ)
    if may_differ:
        return _ANOTHER_SUBJECT
    return _by_subject(before, after, closeness, adds=new.tells_of_addition)


def is_same_fact(old: Memory, new: Memory, closeness: float) -> bool:
    """Whether whoever reads the old note should see the new one too. It takes no model, so a hook can ask."""
    titles = old.title or "", new.title or ""
    found = compare(statement(old, new.content), statement(new, old.content), closeness, *titles)
    if found.sign:
        return found.sign != "same"
    return found.suspected is not None and closeness >= _BESIDE[found.suspected]


def _differ_in_code(old: str, new: str) -> bool:
    """The same words explain a slightly different command, path or name: the line has been corrected."""
    old_code, new_code = ({span.strip() for span in _CODE.findall(text)} for text in (old, new))
    if not (old_code - new_code and new_code - old_code):
        return False
    old_prose, new_prose = (read(_CODE.sub(" ", text)) for text in (old, new))
    if old_prose.keys("denial") != new_prose.keys("denial") or new_prose.tells_of_addition:
        return False
    before, after = (prose.keys("plain", "name", "value") for prose in (old_prose, new_prose))
    code = _overlap(*(set(terms_of(" ".join(spans))) for spans in (old_code, new_code)))
    # The fewer words there are to go by, the more alike the code must be.
    words = len(before & after)
    if before == after:
        return code >= (0.3 if words >= 2 else 0.7)
    return _overlap(before, after) >= 0.75 and ((words >= 3 and code >= 0.5) or (words >= 2 and code >= 0.75))


def _overlap(one: set[str], other: set[str]) -> float:
    """The share of the smaller set that is in the larger."""
    return len(one & other) / max(1, min(len(one), len(other)))


class _Edit(NamedTuple):
    old: list[Word]
    new: list[Word]
    is_in_subject: bool


def _meant(words: Sequence[Word]) -> list[Word]:
    return [word for word in words if word.role != "filler"]


def _is_subject(before: Sequence[Word]) -> bool:
    """Whether what follows these opening words still names what the sentence is about."""
    return len(_meant(before)) <= 1 and not any(word.key in _VERBS or word.key in ("we", "i") for word in before)


def _by_template(old: Statement, new: Statement, edits: Sequence[_Edit]) -> Comparison:
    kept = old.keys("plain", "name", "value") & new.keys("plain", "name", "value")

    def own(words: list[Word]) -> list[Word]:
        return [word for word in words if word.key not in kept and word.role != "denial"]

    edits = [edit._replace(old=own(edit.old), new=own(edit.new)) for edit in edits]
    swaps = [edit for edit in edits if edit.old and edit.new]
    values = [edit for edit in swaps if _is_value_swap(edit) and not edit.is_in_subject]
    others = [edit for edit in swaps if edit not in values]
    flips = bool(old.keys("denial")) != bool(new.keys("denial"))
    if any(edit.is_in_subject for edit in others) or (others and (values or flips or len(others) > 1)):
        return _ANOTHER_SUBJECT
    if any(edit.is_in_subject and (edit.old or edit.new) for edit in edits) and (values or flips or others):
        return _ANOTHER_SUBJECT
    if new.tells_of_addition and not old.tells_of_addition:
        return Comparison()
    if values:
        return Comparison("value")
    if flips:
        return Comparison("denial", "denial" if any(edit.old or edit.new for edit in edits) else None, _MIDDLE_BAR)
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


def _by_told_change(old: Reading, new: Reading, closeness: float, *, may_differ: bool) -> Comparison:
    """The new note says that something has changed. The question is whether the old one is about that thing."""
    if closeness < _RELATED or (closeness < _VERY_CLOSE and claims.replaces_something_else(old, new)):
        return Comparison()
    signs = claims.gives_another_value, claims.differ_only_in_name, claims.names_only_another_tool
    if any(sign(old, new) for sign in signs):
        return Comparison("change")
    shared = claims.shared_subject(old, new)
    if closeness < _CLOSE or not shared:
        return Comparison()
    if not may_differ and claims.has_rival_tool(old, new):
        return Comparison("change")
    if not may_differ and closeness >= _NEAR and claims.has_rival_value(old, new):
        return Comparison(suspected="change", bar=_LOW_BAR)
    # An order, a denial, two numbers or two things said of one person make the model see a contradiction anywhere.
    misleads_model = (
        not old.is_description or old.denies or claims.has_rival_value(old, new) or bool(new.former & old.vocabulary)
    )
    if misleads_model and shared < 0.6 and closeness < _VERY_CLOSE:
        return Comparison()
    return Comparison(suspected="change", bar=_LOW_BAR if closeness + shared >= 1.15 else _MIDDLE_BAR)


def _by_subject(old: Reading, new: Reading, closeness: float, *, adds: bool) -> Comparison:
    """Nothing tells of a change and the wording is new, so it takes a close subject and a sure model."""
    shared = claims.shared_subject(old, new)
    if closeness < _CLOSE or not shared:
        return Comparison()
    if closeness >= 0.6 and shared >= 0.6 and claims.has_rival_value(old, new):
        is_whole = min(old.share_of(new.subject), new.share_of(old.subject)) >= claims.SAME_SUBJECT
        is_plain = is_whole or closeness >= _VERY_CLOSE
        return Comparison("value") if is_plain else Comparison(suspected="value", bar=_MIDDLE_BAR)
    if adds:
        return Comparison()
    if old.is_description and new.is_description:
        # Between texts that share hardly a word, what the model takes for a contradiction is another subject.
        is_worth_asking = closeness >= _NEAR or _overlap(set(old.vocabulary), set(new.vocabulary)) >= _FEW_WORDS
        return Comparison(suspected="wording") if is_worth_asking else Comparison()
    # Of two orders or lines of code, the model can only tell whether they say the same.
    return Comparison(suspected="wording", bar=_NO_FLAG) if closeness >= _VERY_CLOSE and shared >= 0.6 else Comparison()


def _differ_in_subject(old: Statement, new: Statement) -> bool:
    """Both open alike but for other things: "Fuel surcharge…" and "Remote area surcharge…"."""
    keys = [word.key for word in old.words], [word.key for word in new.words]
    for place, word in enumerate(old.words[:_OPENING]):
        if (word.role != "filler" or word.key in _VERBS) and word.key in keys[1][:_OPENING]:
            own = {word.key for word in _meant(old.words[:place])} - set(keys[1])
            others = {word.key for word in _meant(new.words[: keys[1].index(word.key)])} - set(keys[0])
            return bool(own and others)
    return False


def _part_after_first_word(old: Statement, new: Statement) -> bool:
    """Two things that belong to one: "Ticket emails…" and "Ticket PDFs…"."""
    before, after = ([word for word in note.words if word.key not in _ARTICLES][:2] for note in (old, new))
    if len(before + after) < 4 or any(word.role not in ("plain", "name") for word in before + after):
        return False
    is_own = before[1].key not in new.keys("plain", "name") and after[1].key not in old.keys("plain", "name")
    return before[0].key == after[0].key and is_own
