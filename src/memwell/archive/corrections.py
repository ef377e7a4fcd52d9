"""Corrections that the user has typed in several sessions, and the user's verdicts on them."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from memwell import journal
from memwell.archive.choices import verdicts_path
from memwell.errors import InvalidInput
from memwell.storage.archive import corrections, items
from memwell.storage.archive.corrections import Said
from memwell.storage.archive.database import Archive, fact, set_fact
from memwell.storage.archive.records import Stored
from memwell.text.corrections import Correction, corrections_in

if TYPE_CHECKING:
    from memwell.inference.embedder import Embedder

FEWEST_SESSIONS = 3

_READ_UP_TO = "corrections_read_up_to"
_BATCH = 1_000
# Nobody types a longer turn twice to the letter.
_LONGEST_RETYPED = 200
# Two corrections are one if their cosine and the share of their words that both have add up to this.
_ALIKE = 1.05
_ALIKE_BY_WORDS_ALONE = 0.8
# Those without a word in common need this cosine.
_SAME_MEANING = 0.85


class Proposal(NamedTuple):
    id: str
    # The wording that is most like the others.
    text: str
    # Once for each session, oldest first.
    said: list[Said]
    # The hashes of all its wordings.
    wordings: frozenset[str]


def proposals(archive: Archive, embedder: "Embedder | None", projects: Sequence[int] | None = None) -> list[Proposal]:
    """Those without a verdict, the most repeated first. Without a model, only words are compared."""
    _read_new_turns(archive)
    with archive.read() as tx:
        everything = list(_without_copies(corrections.oldest_first(tx, projects)))
    by_wording = defaultdict(list)
    for said in everything:
        by_wording[said.correction.text].append(said)
    firsts = [same[0] for same in by_wording.values()]
    vectors = _vectors(archive, embedder, firsts) if embedder and firsts else None
    settled, found = _settled(archive.home), []
    for group in _groups([said.correction for said in firsts], vectors):
        texts = [firsts[place].correction.text for place in group]
        newest_first = sorted((said for text in texts for said in by_wording[text]), key=lambda said: -said.time)
        sessions = {(said.agent, said.session): said for said in newest_first}
        wordings = frozenset(map(_hash, texts))
        if len(sessions) >= FEWEST_SESSIONS and not wordings & settled:
            in_order = sorted(sessions.values(), key=lambda said: said.time)
            found.append(Proposal(_hash(texts[0])[:8], _typical(newest_first), in_order, wordings))
    return sorted(found, key=lambda proposal: (-len(proposal.said), -proposal.said[-1].time))


def settle(home: Path, proposal: Proposal) -> None:
    """A verdict is kept beside the archive, so that it outlasts a rebuild, and as hashes, so that it holds no text."""
    journal.write_json_atomically(verdicts_path(home), {"settled": sorted(_settled(home) | proposal.wordings)})


def reopen(home: Path, wordings: Sequence[str]) -> None:
    journal.write_json_atomically(verdicts_path(home), {"settled": sorted(_settled(home).difference(wordings))})


def _settled(home: Path) -> frozenset[str]:
    path = verdicts_path(home)
    try:
        return frozenset(json.loads(path.read_bytes())["settled"])
    except FileNotFoundError:
        return frozenset()
    except (OSError, ValueError, TypeError, KeyError) as error:
        raise InvalidInput(f"{path} cannot be read. Delete it, and settled corrections are proposed again.") from error


def _read_new_turns(archive: Archive) -> None:
    while True:
        with archive.read() as tx:
            keys = corrections.session_items_after(tx, fact(tx, _READ_UP_TO) or 0, _BATCH)
            batch = items.by_key(tx, keys)
        if not keys:
            return
        found = [one for key in keys for one in _found_in(batch[key])]
        with archive.write() as tx:
            corrections.add(tx, found)
            set_fact(tx, _READ_UP_TO, keys[-1])


def _found_in(stored: Stored) -> Iterator[tuple[int, Correction, int, str]]:
    for step in stored.item.steps:
        if step.kind == "user":
            # Some agents give a copied turn a new time, but what came of it is copied too.
            is_own_proof = len(step.text) > _LONGEST_RETYPED
            has_sequel = len(stored.item.said) > len(step.text) + 40
            mark = step.text if is_own_proof else stored.item.said if has_sequel else f"{step.time} {step.text}"
            yield from ((stored.key, one, step.time, _hash(mark)) for one in corrections_in(step.text))


def _without_copies(everything: Sequence[Said]) -> Iterator[Said]:
    """A session that is forked or resumed may begin with a copy of another."""
    seen: set[tuple[str, int | str]] = set()
    for said in everything:
        signs: set[tuple[str, int | str]] = {(said.correction.text, said.time), (said.correction.text, said.mark)}
        if not signs & seen:
            yield said
        seen |= signs


def _vectors(archive: Archive, embedder: "Embedder", firsts: Sequence[Said]) -> np.ndarray:
    with archive.read() as tx:
        known = corrections.vectors(tx, embedder.name)
    if new := [said for said in firsts if said.correction.text not in known]:
        texts = [said.correction.text for said in new]
        made = [row.astype(np.float16).tobytes() for row in embedder.embed_passages(texts)]
        with archive.write() as tx:
            corrections.save_vectors(tx, embedder.name, [(said.key, row) for said, row in zip(new, made, strict=True)])
        known |= zip(texts, made, strict=True)
    return np.array([np.frombuffer(known[said.correction.text], np.float16) for said in firsts], np.float32)


def _groups(wordings: Sequence[Correction], vectors: np.ndarray | None) -> list[list[int]]:
    """Each wording joins the group of the earlier one that is most like it, unless it contradicts any there."""
    group_of: list[list[int]] = []
    with_term: defaultdict[str, list[int]] = defaultdict(list)
    for place, one in enumerate(wordings):
        terms = one.wanted | one.unwanted
        shared = Counter(other for term in terms for other in with_term[term])
        overlaps = np.zeros(place)
        for other, count in shared.items():
            overlaps[other] = (
                count / (len(terms) * (len(wordings[other].wanted) + len(wordings[other].unwanted))) ** 0.5
            )
        if vectors is None:
            cosines, margins = np.zeros(place), overlaps - _ALIKE_BY_WORDS_ALONE
        else:
            cosines = vectors[:place] @ vectors[place]
            margins = np.maximum(cosines + overlaps - _ALIKE, cosines - _SAME_MEANING)
        near = sorted(np.flatnonzero(margins >= 0), key=lambda other: -margins[other])[:10]
        groups = (group_of[other] for other in near)
        fitting = (group for group in groups if not any(_differ(one, wordings[at], cosines[at]) for at in group))
        group_of.append(next(fitting, []))
        group_of[-1].append(place)
        for term in terms:
            with_term[term].append(place)
    return [group for place, group in enumerate(group_of) if group[0] == place]


def _differ(one: Correction, other: Correction, cosine: float) -> bool:
    """A model sees little difference between "use npm", "don't use npm" and "use yarn"."""
    if one.wanted & other.unwanted or one.unwanted & other.wanted:
        return not one.unwanted & other.unwanted
    if one.wanted and other.wanted:
        return not one.wanted & other.wanted
    # "Don't push to main" and "don't push to staging" have one word of two swapped.
    is_swapped = len(one.unwanted) == len(other.unwanted) > 1 and len(one.unwanted ^ other.unwanted) == 2
    return is_swapped and cosine < _SAME_MEANING


def _typical(everything: Sequence[Said]) -> str:
    """The wording with the most terms that others use too, and the fewest that they do not."""
    uses = Counter(term for said in everything for term in said.correction.wanted | said.correction.unwanted)
    repeats = Counter(said.correction.text for said in everything)

    def worth(one: Correction) -> tuple[float, bool, int, int]:
        agreement = sum(uses[term] - len(everything) / 2 for term in one.wanted | one.unwanted)
        # Only a whole sentence has been given a capital.
        return agreement, one.text[0].isupper(), repeats[one.text], -len(one.text)

    return max((said.correction for said in everything), key=worth).text


def _hash(text: str) -> str:
    return hashlib.sha256(text.casefold().encode(errors="replace")).hexdigest()[:16]
