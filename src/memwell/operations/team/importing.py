"""Sending an import to the team's server, and keeping its personal records here."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from memwell.errors import MemwellError
from memwell.operations.core.results import Result
from memwell.operations.team.sides import Sides
from memwell.operations.team.together import warned
from memwell.operations.tools.export_import import MAX_IMPORT_ITEMS
from memwell.operations.tools.export_import import load as memory_import

# Well below the size of a request that a server takes by default.
_BATCH_BYTES = 200_000


def has_user_scope(record: object) -> bool:
    return isinstance(record, Mapping) and record.get("scope") == "user"


def load(sides: Sides, arguments: Mapping[str, Any]) -> Result:
    """Import records in requests of a size that the server takes. Those with the scope user stay here."""
    counts = Counter[str](imported=0, skipped=0, errors=0, remapped=0)
    problems: list[Result] = []
    warnings: list[str] = []
    for field in ("data", "core_memory"):
        records = arguments.get(field) or []
        for is_personal, side in ((True, sides.personal), (False, sides.team)):
            places = [at for at, record in enumerate(records) if has_user_scope(record) == is_personal]
            if is_personal and places:
                warnings.append(f"Records with the scope user are personal, and stay on this machine: {len(places):,}.")
            for batch in _batches(records, places):
                part = {**arguments, "data": [], "core_memory": None, field: [records[at] for at in batch]}
                try:
                    report = side(memory_import, part)
                except MemwellError as error:
                    if done := counts["imported"]:
                        cause = str(error).removesuffix(" Nothing was stored.")
                        error.args = (f"{cause} Records imported before that: {done:,}.",)
                    raise
                counts.update({name: value for name, value in report.items() if isinstance(value, int)})
                problems += (one | {"index": batch[one["index"]]} for one in report.get("problems", ()))
                warnings += report.get("warnings", ())
    listed = {"problems": sorted(problems, key=lambda one: one["index"])} if problems else {}
    return warned({**counts, **listed}, *warnings)


def _batches(records: Sequence[object], places: Sequence[int]) -> Iterator[list[int]]:
    batch: list[int] = []
    size = 0
    for at in places:
        own = len(json.dumps(records[at]))
        if batch and (size + own > _BATCH_BYTES or len(batch) == MAX_IMPORT_ITEMS):
            yield batch
            batch, size = [], 0
        batch.append(at)
        size += own
    if batch:
        yield batch
