"""How a memory's cues move its vectors."""

import numpy as np

from memwell.records import Vectors
from memwell.retrieval.vectors import Floats, quantize

# How much one cue counts, and all of them together at most, where a passage counts 1.
_WEIGHT_OF_ONE = 0.5
_MOST_WEIGHT = 1.5


def with_cues(passages: Vectors, cues: Vectors) -> Vectors:
    """Lean each passage towards the mean of the cues.

    Piling cues up gains nothing: their weight is capped, and those on different subjects cancel each other out.
    """
    if not cues.data:
        return passages
    directions = _units(cues)
    weight = min(_MOST_WEIGHT, _WEIGHT_OF_ONE * len(directions))
    leaning = _units(passages) + weight * directions.mean(axis=0)
    return quantize(passages.model, leaning)._replace(of_text=passages.data)


def _units(vectors: Vectors) -> Floats:
    rows = np.frombuffer(vectors.data, np.int8).reshape(-1, vectors.dimensions).astype(np.float32)
    units: Floats = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1)
    return units
