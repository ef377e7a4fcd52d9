"""Natural language inference: whether one text follows from another, or contradicts it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from memwell.errors import ModelError
from memwell.records import Inference

if TYPE_CHECKING:
    from memwell.inference.cross_encoder import CrossEncoder


def infer(model: "CrossEncoder", pairs: Sequence[tuple[str, str]]) -> list[Inference]:
    """Read each new text against its old one, which tells an update from a further detail better than the reverse.

    The reverse is read only where the old text follows from the new, to see whether the two say the same.
    """
    if not {"contradiction", "entailment"} <= set(model.labels):
        raise ModelError(
            f"The model {model.name} has no labels for contradiction and entailment. Change MCP_MEMORY_NLI_MODEL."
        )
    forward = _chances(model, [(new, old) for old, new in pairs])
    implied = [pair for pair, chances in zip(pairs, forward, strict=True) if chances["entailment"] > 0.5]
    reverse = {pair: chances["entailment"] for pair, chances in zip(implied, _chances(model, implied), strict=True)}
    return [
        Inference(chances["contradiction"], chances["entailment"], reverse.get(pair, 0.0))
        for pair, chances in zip(pairs, forward, strict=True)
    ]


def _chances(model: "CrossEncoder", pairs: Sequence[tuple[str, str]]) -> list[dict[str, float]]:
    if not pairs:
        return []
    logits = model.logits(pairs)
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return [dict(zip(model.labels, row, strict=True)) for row in (odds / odds.sum(axis=1, keepdims=True)).tolist()]
