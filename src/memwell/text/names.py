"""Learning a project's own names from its notes: its parts, people, teams and code identifiers."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from memwell.records import EntityType
from memwell.text.entities import normalized
from memwell.text.relations import relation_after, relation_before
from memwell.text.words import Sentence, Word, key_of, singular, word_set

# How a text must write a name of one word that may also be an ordinary word.
Spelling = Literal["any", "capital", "code", "after the"]
_Form = Literal["identifier", "code", "proper", "part", "phrase", "word"]

_MOST_WORDS = 4
_LENGTHS = range(3, 61)
# Among more notes than this, a phrase that stands in only two may do so by chance.
_SMALL_PROJECT = 500

_TEAMS = word_set("team squad crew guild group pod")
_PARTS = _TEAMS | word_set("""
adapter agent api app archive backend board bot bridge broker bucket builder bus cache cli client cluster collector
component connector console consumer controller cron daemon dashboard database datapath db dispatcher driver engine
exporter feed frontend gateway generator handler importer index indexer job ledger library loader manager module
monitor parser pipeline planner platform plugin poller portal processor proxy publisher queue reconciler registry
relay renderer replica repo repository resolver router runner scanner scheduler sdk server service store stream sync
system table tracker uploader vault warehouse worker
""")
# Rules begin with these, and their capital then says nothing.
_VERBS = word_set("add ask call check create fix keep make prefer read remove run see set tell update use write")
_ALSO_VERBS = word_set("archive cache feed index monitor queue relay store stream sync")
_DETERMINERS = frozenset(("the", "our"))
# These qualify a thing without naming it.
_VAGUE = word_set("""
actual additional appropriate available bad best better big certain common complete correct corresponding current
default different entire existing extra final first following full given good large last later latest least local long
main multiple normal old original own particular possible previous proper real recent relevant remaining right second
separate several short single small specific third underlying usual various whole wrong
""")
_NO_NAMES = word_set("""
monday tuesday wednesday thursday friday saturday sunday january february march april june july august september
october november december english always never must not only all and any do don't note todo important critical warning
ok no yes before after id fixes closes signed-off-by reported-by reviewed-by
""")
_NO_PROPER_NAMES = _NO_NAMES | _VERBS
_COMMON_ACRONYMS = word_set("API CLI CPU URL SDK MVP FAQ WIP ETA UTC")
_IDENTIFIER = re.compile(r"--\w[\w-]+|.*\w(?:_|::)\w.*|[a-z]+[A-Z]\w*|[\w./-]+\w\.(?:[ch]|[a-z]{2,4})|[a-z][a-z]+\d+")
_HUMAN_SOURCES = ("owns", "manages", "reports_to", "works_on")
_HUMAN_TARGETS = ("reports_to", "created_by")


class Name(NamedTuple):
    entity: str
    name: str
    type: EntityType
    spelling: Spelling = "any"


class Span(NamedTuple):
    start: int
    end: int
    name: Name


class _Sighting(NamedTuple):
    """Words that may be a name."""

    text: str
    form: _Form
    # False where the place itself explains it, such as a capital at the start of a sentence.
    is_clear: bool
    # A relation was stated with it, and whether that was one which people have.
    is_related: bool = False
    is_human: bool = False


def learn(notes: Sequence[Sequence[Sentence]]) -> dict[str, Name]:
    """The names that one project's notes have, by every key that finds them."""
    seen: defaultdict[str, list[_Sighting]] = defaultdict(list)
    for sighting in (one for note in notes for sentence in note for one in _sightings(sentence)):
        seen[key_of(sighting.text)].append(sighting)
    words = (word for note in notes for sentence in note for word in sentence)
    in_lower_case = {word.lower for word in words if word.text == word.lower and not word.is_code}
    proposed = {key: _name(sightings, in_lower_case) for key, sightings in seen.items()}
    names = _with_short_forms({key: name for key, name in proposed.items() if name and len(name.name) in _LENGTHS})
    in_notes = Counter(
        entity for note in notes for entity in {span.name.entity for one in note for span in spans_in(one, names)}
    )
    least = 2 if len(notes) <= _SMALL_PROJECT else 3
    # One statement such as "Dana owns the ledger service" is enough for both of its ends.
    related = {name.entity for key, name in names.items() if any(one.is_related for one in seen.get(key, ()))}
    return {
        key: name for key, name in names.items() if in_notes[name.entity] >= (1 if name.entity in related else least)
    }


def _name(sightings: list[_Sighting], in_lower_case: Collection[str]) -> Name | None:
    recurs, is_related = len(sightings) > 1, any(one.is_related for one in sightings)
    forms = {one.form for one in sightings if one.is_clear}
    text = Counter(one.text for one in sightings if one.is_clear or not forms).most_common(1)[0][0]
    words = text.lower().split()
    entity, is_single = normalized(text), len(words) == 1
    if singular(words[-1]) in _TEAMS or words[0] == "team":
        return None if is_single or not forms else Name(entity, text, "team")
    if "part" in forms or "identifier" in forms:
        return Name(entity, text, "file" if re.search(r"\w\.[a-z]{1,4}$", text) else "concept")
    if "code" in forms:
        return Name(entity, text, "concept", "code" if is_single and words[0] in in_lower_case else "any")
    is_ordinary = all(word in in_lower_case for word in words)
    if any(one.form == "proper" and (one.is_clear or (one.is_related and not is_ordinary)) for one in sightings):
        if is_ordinary and not is_related and (not is_single or text.isupper() or not recurs):
            return None
        if text.upper() in _COMMON_ACRONYMS or text.removesuffix("s") in _COMMON_ACRONYMS:
            return None
        is_person = any(one.is_human for one in sightings) and not (is_ordinary or text.isupper())
        return Name(entity, text, "person" if is_person else "concept", "capital" if is_single else "any")
    # The places in which it stands count later, so one clear sighting is enough here.
    if "phrase" in forms:
        return Name(entity, text, "concept")
    if "word" in forms and recurs and is_related:
        return Name(entity, text, "concept", "after the")
    return None


def _with_short_forms(names: dict[str, Name]) -> dict[str, Name]:
    """A first name stands for its person, and "the ledger" for the ledger service, if only one could be meant."""
    meant: defaultdict[str, list[Name]] = defaultdict(list)
    for name in names.values():
        *first, last = name.name.split()
        if name.type == "person" and first:
            for word in (first[0], last):
                meant[key_of(word)].append(name._replace(spelling="capital"))
        elif first and first[0].lower() == "team":
            meant[key_of(last)].append(name._replace(spelling="capital"))
        elif first and first[0][0].isupper() and last[0].isupper() and singular(last.lower()) not in _PARTS:
            meant[key_of(first[0])].append(name._replace(spelling="capital"))
        elif first and singular(last.lower()) in _PARTS:
            spelling: Spelling = "any" if len(first) > 1 else "capital" if first[0].istitle() else "after the"
            meant[key_of(" ".join(first))].append(name._replace(spelling=spelling))
    short = {key: found[0] for key, found in meant.items() if len(found) == 1 and len(key) > 2}
    # Falcon may be a product beside the Falcon team.
    return names | {key: name for key, name in short.items() if key not in names or not name.name.endswith("team")}


def _sightings(sentence: Sentence) -> Iterator[_Sighting]:
    def sighting(start: int, end: int, form: _Form, is_clear: bool) -> _Sighting:
        after, before = relation_after(sentence, end), relation_before(sentence, start)
        is_human = bool(
            (after and after.type in (_HUMAN_TARGETS if after.is_reversed else _HUMAN_SOURCES))
            or (before and before.type in (_HUMAN_SOURCES if before.is_reversed else _HUMAN_TARGETS))
        )
        text = " ".join(word.text for word in sentence[start:end])
        return _Sighting(text, form, is_clear, bool(after or before), is_human)

    is_heading = sentence[-1].text not in ".!?" and all(word.text[0].isupper() for word in sentence if word.key)
    for at, word in enumerate(sentence):
        if not word.key or word.lower in _NO_NAMES or word.key.isdecimal():
            continue
        before = sentence[at - 1] if at else None
        is_first = before is None or before.text in ':("“[|'
        if word.lower == "team" and not (before and (before.key or before.lower in _DETERMINERS)):
            if sentence[at + 1 :] and sentence[at + 1].key and not relation_after(sentence, at + 1):
                yield sighting(at, at + 2, "part", True)
        elif _IDENTIFIER.fullmatch(word.text) or (
            "-" in word.text and singular(word.lower.rpartition("-")[2]) in _PARTS
        ):
            yield sighting(at, at + 1, "identifier", True)
        elif word.is_code or (before is None and word.text == word.lower and sentence[1:2] and sentence[1].text == ":"):
            # The second is how a commit's subject names its part.
            yield sighting(at, at + 1, "code", len(word.text.split()) <= _MOST_WORDS)
        elif "-" in word.text and word.text == word.lower and not (before and before.lower in _DETERMINERS):
            found = sighting(at, at + 1, "code", False)
            yield found._replace(is_clear=found.is_related and not (sentence[at + 1 :] and sentence[at + 1].key))
        elif is_first and word.lower in _VERBS:
            continue
        elif _is_capital(word) and not is_heading and not (before and _is_capital(before) and at > 1):
            end = next((end for end in range(at, len(sentence)) if not _is_capital(sentence[end])), len(sentence))
            if end - at <= _MOST_WORDS:
                is_clear = not is_first or end - at > 1 or word.text[1:] != word.lower[1:]
                # The first word of a sentence may be no part of the name that follows it.
                if not (at == 1 and before and _is_capital(before) and relation_after(sentence, end)):
                    yield sighting(at, end, "proper", is_clear)
        if (before is None or before.lower in _DETERMINERS or not before.key) and not word.is_code:
            has_article = bool(before and before.lower in _DETERMINERS)
            for start, end, form, is_clear in _noun_phrases(sentence, at, has_article=has_article):
                yield sighting(start, end, form, is_clear)


def _is_capital(word: Word) -> bool:
    return bool(word.key) and word.text[0].isupper() and not word.is_code and word.lower not in _NO_PROPER_NAMES


def _noun_phrases(sentence: Sentence, start: int, *, has_article: bool) -> Iterator[tuple[int, int, _Form, bool]]:
    while start < len(sentence) and sentence[start].lower in _VAGUE:
        start += 1
    stop = start
    while stop < len(sentence) and stop - start < _MOST_WORDS and sentence[stop].key and not sentence[stop].is_code:
        stop += 1
        if relation_after(sentence, stop):
            break
    heads = [at for at in range(start + 1, stop) if _is_head(sentence, at)]
    if heads:
        end = heads[0] + 1
        while end in heads:
            end += 1
        # Without an article, the first word may be a verb, as in "restart workers".
        is_related = relation_after(sentence, end) or relation_before(sentence, start)
        yield start, end, "part", has_article or bool(is_related)
    elif has_article and start < stop:
        is_closed = stop == len(sentence) or not sentence[stop].key or bool(relation_after(sentence, stop))
        for end in range(start + 1, min(stop, start + 3) + 1):
            phrase = sentence[start:end]
            is_noun = not (phrase[-1].lower.endswith("ed") or any(word.lower.endswith("ly") for word in phrase))
            yield start, end, "word" if end == start + 1 else "phrase", end == stop and is_closed and is_noun
    elif stop - start == 2 and sentence[start].lower not in _VERBS and not sentence[start].lower.endswith(("ed", "ly")):
        # A plural needs no article, as in "boarding passes are signed".
        last = sentence[stop - 1].lower
        is_subject = start == 0 and sentence[stop : stop + 1] and sentence[stop].lower in ("are", "must", "can", "have")
        yield start, stop, "phrase", bool(is_subject) and singular(last) != last


def _is_head(sentence: Sentence, at: int) -> bool:
    """In "the service stores the carts" and "the job runs workers", the later words are no part of the name."""
    word, before = sentence[at], sentence[at - 1]
    if word.lower in _PARTS:
        return not (word.lower in _ALSO_VERBS and singular(before.lower) in _PARTS - {before.lower})
    after = next(iter(sentence[at + 1 : at + 2]), None)
    is_verb = after and after.lower not in _ALSO_VERBS and (after.key or after.lower in ("the", "a", "its", "all"))
    return singular(word.lower) in _PARTS and not (is_verb or before.lower in _PARTS or before.lower.endswith("s"))


def spans_in(sentence: Sentence, names: Mapping[str, Name], *, is_query: bool = False) -> list[Span]:
    """Where the known names stand. The longest one wins. People type a query in any letter case."""
    found, start = [], 0
    while start < len(sentence):
        key, best = "", None
        for end in range(start + 1, min(start + _MOST_WORDS, len(sentence)) + 1):
            if not sentence[end - 1].key:
                break
            key += sentence[end - 1].key
            name = names.get(singular(key))
            if name and (is_query or end - start > 1 or _is_spelt_as(name.spelling, sentence, start)):
                best = Span(start, end, name)
        found += [best] if best else []
        start = best.end if best else start + 1
    return found


def _is_spelt_as(spelling: Spelling, sentence: Sentence, at: int) -> bool:
    word, following = sentence[at], sentence[at + 1 : at + 2]
    if spelling == "capital":
        return word.text[0].isupper()
    if spelling == "code":
        return word.is_code or (at == 0 and bool(following) and following[0].text == ":")
    if spelling == "after the":
        # In "the ledger team" and "change the fare rules" it only describes another thing.
        is_verb = at <= 1 and bool(following) and singular(following[0].lower) not in _PARTS
        is_described = bool(following) and following[0].key and not (is_verb or relation_after(sentence, at + 1))
        return not is_described and (word.text[0].isupper() if at == 0 else sentence[at - 1].lower in _DETERMINERS)
    return True
