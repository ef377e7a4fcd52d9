"""The models of this process. Every store that it opens shares them.

Model code is slow to import, so it is imported by the thread that loads the model.
"""

from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from memwell.inference.files import OLLAMA
from memwell.inference.slot import Slot

if TYPE_CHECKING:
    from memwell.inference.cross_encoder import CrossEncoder
    from memwell.inference.embedder import Embedder

_IDLE_SECONDS = 300


@cache
def embedder(name: str, ollama_host: str) -> "Slot[Embedder]":
    return Slot(name, partial(_load_embedder, ollama_host))


@cache
def cross_encoder(name: str) -> "Slot[CrossEncoder]":
    return Slot(name, _load_cross_encoder, _IDLE_SECONDS)


def _load_embedder(ollama_host: str, name: str, folder: Path) -> "Embedder":
    if name.startswith(OLLAMA):
        from memwell.inference.ollama import OllamaEmbedder

        return OllamaEmbedder(name, ollama_host)
    from memwell.inference.embedder import LocalEmbedder

    return LocalEmbedder(name, folder)


def _load_cross_encoder(name: str, folder: Path) -> "CrossEncoder":
    from memwell.inference.cross_encoder import CrossEncoder

    return CrossEncoder(name, folder)
