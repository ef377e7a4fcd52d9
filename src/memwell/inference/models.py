"""The models of this process. Every store that it opens shares them."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from memwell.inference.slot import Slot

if TYPE_CHECKING:
    from memwell.inference.embedder import Embedder


@cache
def embedder(name: str) -> "Slot[Embedder]":
    return Slot(name, _load_embedder)


def _load_embedder(name: str, folder: Path) -> "Embedder":
    from memwell.inference.embedder import Embedder  # Slow to import, so it happens in the loading thread.

    return Embedder(name, folder)
