"""Grouping notes into themes: Louvain on each note's nearest, by meaning, shared rare words and names."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import networkx
import numpy as np

from memwell.storage import entities, index
from memwell.storage.engine import Transaction
from memwell.text.terms import terms_of
from memwell.text.words import FUNCTION_WORDS

Matrix = np.ndarray[tuple[int, ...], np.dtype[np.float32]]

_NEAREST = 4
# Of more notes, so many are clustered. Each of the others joins the theme whose meaning is nearest.
_MOST_CLUSTERED = 2_000
_CHARACTERS = 1_500
# Above 1, Louvain keeps more and smaller groups.
_HIGHEST_RESOLUTION = 2.75
# A word in a greater share of the notes tells none from another.
_COMMON = 0.5
_CENTRE_PADDING = 10
_LEAST_SIMILARITY = 0.1
_WORDS_IN_A_NAME = 3
_PAIR_WEIGHT = 1.6


class Theme(NamedTuple):
    name: str
    # The keys of its notes, the most typical first.
    members: list[int]


def find_themes(tx: Transaction, keys: Sequence[int], names: Mapping[int, Sequence[str]] | None = None) -> list[Theme]:
    """The largest first. `names` has the entities of the notes. The same notes give the same themes."""
    keys = sorted(keys)
    if not keys:
        return []
    sample = keys[:: math.ceil(len(keys) / _MOST_CLUSTERED)]
    texts = entities.texts(tx, sample, _CHARACTERS)
    words = [_words(texts[key]) for key in sample]
    features = [
        Counter(term for term, _ in some) + Counter(f" {entity}" for entity in (names or {}).get(key, ()))
        for key, some in zip(sample, words, strict=True)
    ]
    vectors = _vectors(tx, sample)
    centre = vectors.sum(axis=0) / (len(vectors) + _CENTRE_PADDING)
    vectors = _centred(vectors, centre)
    similarity = vectors @ vectors.T + _word_similarity(features)
    np.fill_diagonal(similarity, 0)
    groups = [
        [group[at] for at in np.argsort(-similarity[np.ix_(group, group)].sum(axis=1), kind="stable")]
        for group in _groups(similarity)
    ]
    words = [some + _pairs(texts[key]) for key, some in zip(sample, words, strict=True)]
    in_all = Counter(term for some in words for term in {term for term, _ in some})
    themes = [
        Theme(_name([words[at] for at in group], in_all, len(sample)), [sample[at] for at in group]) for group in groups
    ]
    if rest := sorted(set(keys) - set(sample)):
        centres = _unit(np.stack([vectors[group].mean(axis=0) for group in groups]))
        for start in range(0, len(rest), _MOST_CLUSTERED):
            some = rest[start : start + _MOST_CLUSTERED]
            nearness = _centred(_vectors(tx, some), centre) @ centres.T
            for key, row in zip(some, nearness, strict=True):
                if row.any():
                    themes[int(row.argmax())].members.append(key)
    return sorted(themes, key=lambda theme: (-len(theme.members), min(theme.members)))


def _groups(similarity: Matrix) -> list[list[int]]:
    graph: networkx.Graph[int] = networkx.Graph()
    graph.add_nodes_from(range(len(similarity)))
    count = min(_NEAREST, len(similarity) - 1)
    for at, row in enumerate(similarity):
        nearest = sorted(map(int, np.argpartition(-row, count)[:count]))
        graph.add_weighted_edges_from(
            (at, other, float(row[other])) for other in nearest if row[other] > _LEAST_SIMILARITY
        )
    # A few notes have no smaller groups to tell apart.
    resolution = min(_HIGHEST_RESOLUTION, max(1, math.sqrt(len(similarity) / 30)))
    return sorted(map(sorted, networkx.community.louvain_communities(graph, resolution=resolution, seed=0)))


def _vectors(tx: Transaction, keys: Sequence[int]) -> Matrix:
    """Of each note's first passage. A note that has none gets zeros."""
    size, found = index.space(tx).dimensions or 1, index.first_vectors(tx, keys)
    data = b"".join(found.get(key) or bytes(size) for key in keys)
    return _unit(np.frombuffer(data, np.int8).reshape(len(keys), size).astype(np.float32))


def _centred(vectors: Matrix, centre: Matrix) -> Matrix:
    return _unit(vectors - centre * vectors.any(axis=1, keepdims=True))


def _unit(rows: Matrix) -> Matrix:
    unit: Matrix = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), np.float32(1e-9))
    return unit


def _word_similarity(features: Sequence[Counter[str]]) -> Matrix:
    """Cosines of TF-IDF, added up word by word, since most words are in few notes."""
    having: defaultdict[str, list[int]] = defaultdict(list)
    for at, counts in enumerate(features):
        for term in counts:
            having[term].append(at)
    similarity = np.zeros((len(features), len(features)), np.float32)
    squares = np.full(len(features), 1e-9, np.float32)
    for term, places in having.items():
        if len(places) <= max(3, _COMMON * len(features)):
            counts_of_term = np.array([features[at][term] for at in places], np.float32)
            weights = (1 + np.log(counts_of_term)) * math.log(1 + len(features) / len(places))
            squares[places] += weights**2
            if len(places) > 1:
                similarity[np.ix_(places, places)] += np.outer(weights, weights)
    lengths = np.sqrt(squares)
    cosines: Matrix = similarity / np.outer(lengths, lengths)
    return cosines


def _words(text: str) -> list[tuple[str, str]]:
    """Each search term, with the word that it came from."""
    return [pair for word in re.findall(r"\w(?:[\w.-]*\w)?", text) for pair in _terms(word[:60])]


def _pairs(text: str) -> list[tuple[str, str]]:
    """Neighbouring words, such as "fare cache", which name a theme better than either does."""
    found = re.findall(r"(?=\b([^\W\d]{2,30}) ([^\W\d]{2,30})\b)", text)
    return [(f"{a} {b}".lower(), f"{a} {b}") for a, b in found if FUNCTION_WORDS.isdisjoint((a.lower(), b.lower()))]


@lru_cache(maxsize=20_000)
def _terms(word: str) -> tuple[tuple[str, str], ...]:
    if word.lower() in FUNCTION_WORDS or word.isdecimal() or len(word) < 2:
        return ()
    # Only the first term stands for the whole word. Chinese has no spaces, so there each term stands for itself.
    is_spaced = all(letter < "\u2e80" for letter in word)
    return tuple((term, (word if at == 0 else "") if is_spaced else term) for at, term in enumerate(terms_of(word)))


def _name(notes: Sequence[list[tuple[str, str]]], in_all: Counter[str], total: int) -> str:
    """The words that many of these notes have, and few of the others."""
    in_theme = Counter(term for words in notes for term in dict(words))
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for term, word in (pair for words in notes for pair in words if pair[1]):
        spellings[term][word] += 1

    def weight(term: str) -> float:
        length = _PAIR_WEIGHT if " " in term else 1
        return length * in_theme[term] * math.log((1 + total) / in_all[term]) * math.sqrt(in_theme[term] / in_all[term])

    chosen: list[str] = []
    for term in sorted(spellings, key=lambda term: (in_theme[term] < min(2, len(notes)), -weight(term))):
        word = spellings[term].most_common(1)[0][0]
        if not any(part in other.lower() or other.lower() in part for part in word.lower().split() for other in chosen):
            chosen.append(word)
        if len(chosen) == _WORDS_IN_A_NAME:
            break
    return ", ".join(chosen) or "Other notes"
