"""How a memory's cues move its vectors."""

from memwell.records import Vectors
from memwell.retrieval.vectors import quantize, unit_rows

# How much one cue counts, and all of them together at most, where a passage counts 1.
_WEIGHT_OF_ONE = 0.5
_MOST_WEIGHT = 1.5


def with_cues(passages: Vectors, cues: Vectors) -> Vectors:
    """Lean each passage towards the mean of the cues.

    Piling cues up gains nothing: their weight is capped, and those on different subjects cancel each other out.
    """
    if not cues.data:
        return passages
    directions = unit_rows(cues.data, cues.dimensions)
    weight = min(_MOST_WEIGHT, _WEIGHT_OF_ONE * len(directions))
    leaning = unit_rows(passages.data, passages.dimensions) + weight * directions.mean(axis=0)
    return quantize(passages.model, leaning)._replace(of_text=passages.data)
