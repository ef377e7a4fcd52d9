"""Matching tags and category names by meaning."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from memwell.retrieval.vectors import Floats
from memwell.text import categories, tags

if TYPE_CHECKING:
    from memwell.inference.embedder import Embedder

# Tags' vectors are never stored, so that none outlives its memory or its model.
_VECTORS_KEPT = 20_000


@lru_cache(maxsize=_VECTORS_KEPT)
def _vector(embedder: "Embedder", text: str) -> Floats:
    # One at a time: in a batch, a quantised model's result depends a little on the other texts.
    vector: Floats = embedder.embed_passages([text])[0]
    return vector


def _similarities(embedder: "Embedder", rows: Floats, text: str) -> Floats:
    """On the default model's scale, to which the thresholds are tuned."""
    scaled: Floats = (np.einsum("td,d->t", rows, _vector(embedder, text)) - embedder.floor) / (1 - embedder.floor)
    return scaled


def nearest_category(embedder: "Embedder", name: str) -> str:
    anchors = np.array([_vector(embedder, words) for words in categories.ANCHORS.values()])
    return categories.by_similarity(_similarities(embedder, anchors, name).tolist())


class CanonicalTags:
    """Canonical tags, into which others may merge."""

    def __init__(self, embedder: "Embedder", canonical: Iterable[str]) -> None:
        self._embedder = embedder
        self._by_spelling: dict[str, str] = {}
        self._readable: list[str] = []
        self._rows = np.zeros((64, embedder.dimensions), np.float32)
        for tag in canonical:
            self.add(tag)

    def add(self, tag: str) -> None:
        spelt = tags.spelling(tag)
        if spelt not in self._by_spelling and tags.is_readable(spelt):
            if len(self._readable) == len(self._rows):
                self._rows = np.concatenate([self._rows, self._rows])
            self._rows[len(self._readable)] = _vector(self._embedder, spelt)
            self._readable.append(spelt)
        self._by_spelling.setdefault(spelt, tag)

    def match(self, tag: str, threshold: float = 0.0) -> str | None:
        """The most similar one that the rules allow. `threshold` can only make them stricter."""
        spelt = tags.spelling(tag)
        if spelt in self._by_spelling or not (self._readable and tags.is_readable(spelt)):
            return self._by_spelling.get(spelt)
        scores = _similarities(self._embedder, self._rows[: len(self._readable)], tags.comparison_form(spelt))
        close = np.flatnonzero(scores >= max(threshold, tags.LEAST_SIMILARITY)).tolist()
        allowed = [place for place in close if scores[place] >= tags.needed_similarity(spelt, self._readable[place])]
        return self._by_spelling[self._readable[max(allowed, key=lambda place: scores[place])]] if allowed else None

    def absorb(self, new: Sequence[str], threshold: float = 0.0) -> dict[str, str]:
        """What each tag becomes. One that matches nothing stays, and is canonical for those after it."""
        outcome = {}
        for tag in new:
            outcome[tag] = self.match(tag, threshold) or tag
            self.add(outcome[tag])
        return outcome
