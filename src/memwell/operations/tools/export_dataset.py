"""Memories as samples for training a model."""

from itertools import islice
from typing import Annotated, Literal, NotRequired

from memwell.operations.core.context import Context
from memwell.operations.core.parameters import (
    Name,
    Share,
    between,
    top_level,
)
from memwell.operations.core.registry import Effect, operation
from memwell.operations.core.results import Reply, compact_json
from memwell.records import Scope
from memwell.storage import memories
from memwell.storage.filters import no_higher_than
from memwell.text.training_pairs import pair_of

DatasetFormat = Literal["pairs", "chatml", "alpaca"]

_NONE = "No memory here has the `document_type` decision, incident, lesson, convention, pattern or error_fix."


class Dataset(Reply):
    format: DatasetFormat
    count: int
    samples: list[dict[str, object]]
    jsonl: str
    message: NotRequired[str]


@operation("memory_export_dataset", Effect.READ, tool_set="full")
def export_dataset(
    context: Context,
    *,
    format: DatasetFormat = "pairs",
    scope: Scope | None = None,
    namespace: Name | None = None,
    min_importance: Share | None = None,
    min_confidence: Share | None = None,
    limit: Annotated[int, between(1, 10_000, 1000)] = 1000,
) -> Dataset:
    """Turn lessons, decisions and insights into training pairs. It writes no file."""
    wanted = top_level(scope, namespace)._replace(min_importance=min_importance, min_confidence=min_confidence)
    with context.read() as tx, no_higher_than(tx, context.settings.dataset_ceiling):
        pairs = map(pair_of, memories.learnings(tx, wanted, max(limit, 500)))
        samples = [_sample(format, *pair) for pair in islice(pairs, limit)]
    jsonl = "\n".join(map(compact_json, samples))
    result: Dataset = {"format": format, "count": len(samples), "samples": samples, "jsonl": jsonl}
    return result if samples else {**result, "message": _NONE}


def _sample(format: DatasetFormat, prompt: str, answer: str) -> dict[str, object]:
    if format == "chatml":
        return {"messages": [{"role": "user", "content": prompt}, {"role": "assistant", "content": answer}]}
    if format == "alpaca":
        return {"instruction": prompt, "input": "", "output": answer}
    return {"prompt": prompt, "completion": answer}
