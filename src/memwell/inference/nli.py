"""Natural language inference: whether one text follows from another, or contradicts it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from memwell.errors import ModelError
from memwell.records import Inference

if TYPE_CHECKING:
    from memwell.inference.cross_encoder import CrossEncoder


def infer(model: "CrossEncoder", pairs: Sequence[tuple[str, str]]) -> list[Inference]:
    """Read each pair of an old and a new text in both directions.

    Contradiction is taken from new to old only, which tells an update from a further detail far better.
    """
    if not {"contradiction", "entailment"} <= set(model.labels):
        raise ModelError(
            f"The model {model.name} has no labels for contradiction and entailment. Change MCP_MEMORY_NLI_MODEL."
        )
    logits = model.logits([directed for old, new in pairs for directed in ((new, old), (old, new))])
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    chances = (odds / odds.sum(axis=1, keepdims=True)).reshape(len(pairs), 2, -1)
    contradicts, entails = (chances[:, :, model.labels.index(label)] for label in ("contradiction", "entailment"))
    return list(map(Inference, contradicts[:, 0].tolist(), entails[:, 0].tolist(), entails[:, 1].tolist()))
