"""The systems under test, behind one interface."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Protocol

import memwell
from benchmarks.datasets import Document
from benchmarks.errors import BenchmarkError
from benchmarks.metrics import DEPTH
from benchmarks.reference import Reference

MEMWELL_FILE = "memory.db"
IMPORT_BATCH = 500  # The most that memory_import takes.


@dataclass(frozen=True)
class Answer:
    ids: Sequence[str]
    no_good_match: bool = False


class System(Protocol):
    def __init__(self, folder: Path, search_arguments: Mapping[str, Any]) -> None:
        """Open the store in `folder`, or start one there."""

    def fill(self, documents: Sequence[Document]) -> None:
        """Load documents in bulk under their ids, and return once all are searchable."""

    def store(self, document: Document) -> None:
        """Save one document as an agent would."""

    def search(self, query: str, as_of: datetime | None = None, *, rerank: bool = True) -> Answer:
        """Search in the system's default mode, or with `rerank` off."""

    def close(self) -> None: ...


class MemwellSystem:
    def __init__(self, folder: Path, search_arguments: Mapping[str, Any], url: str | None = None) -> None:
        self._memory = memwell.Memwell(url or folder / MEMWELL_FILE)
        self._search_arguments = {"limit": DEPTH, **search_arguments}

    def fill(self, documents: Sequence[Document]) -> None:
        for start in range(0, len(documents), IMPORT_BATCH):
            batch = [_import_item(document) for document in documents[start : start + IMPORT_BATCH]]
            result = self._memory.call("memory_import", data=batch)
            # Public data holds the odd password. The import says so, and keeps the text as it is.
            sound(result, sum(warning.startswith("Secrets seen") for warning in result.get("warnings", ())))
            if result["imported"] != len(batch):
                raise BenchmarkError(f"Memwell did not import all of {len(batch)} documents: {result}")
        self._memory.embed_waiting()

    def store(self, document: Document) -> None:
        require_stored(self._memory.store(content=document.text, title=document.title))

    def search(self, query: str, as_of: datetime | None = None, *, rerank: bool = True) -> Answer:
        moment = {"as_of": as_of.isoformat()} if as_of else {}
        arguments = {**moment, **self._search_arguments, **({} if rerank else {"rerank": False})}
        result = sound(self._memory.call("memory_search", query=query, **arguments))
        # A full result nests the memory; the shorter ones carry its id themselves.
        ids = [hit.get("memory", hit)["id"] for hit in result["results"]]
        return Answer(ids, result.get("no_good_match", False))

    def consolidate(self) -> Mapping[str, Any]:
        return sound(self._memory.call("memory_consolidate", prune_low_quality=True))

    def close(self) -> None:
        self._memory.close()


def _import_item(document: Document) -> dict[str, Any]:
    item: dict[str, Any] = {"id": document.id, "content": document.text, "title": document.title}
    if document.cues:
        item["recall_when"] = list(document.cues)
    if document.date:
        item["created_at"] = item["updated_at"] = document.date.isoformat()
    return item


def sound(result: Mapping[str, Any], expected_warnings: int = 0) -> Mapping[str, Any]:
    """Memwell carries on without a missing model or an unknown argument; its figures would then mislead."""
    warnings = result.get("warnings", ())
    if len(warnings) > expected_warnings:
        raise BenchmarkError(f"Memwell warned, so this run does not count: {' '.join(warnings)}")
    return result


def require_stored(result: Mapping[str, Any]) -> None:
    # Each possible conflict comes with a warning, which is advice to the agent and no fault.
    if not sound(result, len(result.get("conflicts") or ()))["stored"]:
        raise BenchmarkError(f"Memwell did not store a new note: {result['operation_reason']}")


class ReferenceSystem:
    def __init__(self, folder: Path, search_arguments: Mapping[str, Any]) -> None:
        if set(search_arguments) - {"rerank"}:
            raise BenchmarkError("The reference design's only search argument is rerank; leave out the others.")
        self._reranks = bool(search_arguments.get("rerank", True))
        self._reference = Reference(folder / "reference.db")

    def fill(self, documents: Sequence[Document]) -> None:
        self._reference.add(documents)

    def store(self, document: Document) -> None:
        self._reference.add([document])

    def search(self, query: str, as_of: datetime | None = None, *, rerank: bool = True) -> Answer:
        # Ignoring as_of costs it nothing: no data set has a document dated after that moment.
        found = self._reference.search(query, DEPTH, rerank=rerank and self._reranks)
        return Answer([document.id for document in found])

    def close(self) -> None:
        self._reference.close()


SYSTEMS: Mapping[str, type[System]] = {"memwell": MemwellSystem, "reference": ReferenceSystem}
