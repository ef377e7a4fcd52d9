"""A store in a folder of its own, in a process that is set up to open, break and check it thousands of times."""

import os
import shutil
import zlib

import numpy as np

from memwell import Memwell
from memwell.importers.memory_graph import rows
from memwell.inference import models
from memwell.inference.embedder import Embedder, unit
from memwell.operations.admin import imports
from memwell.operations.vault import reader
from memwell.retrieval import indexer
from memwell.retrieval.linker import Linker


class WordCounter(Embedder):
    """Stands in for a model, which would take most of each round to load."""

    def embed_passages(self, texts):
        vectors = np.full((len(texts), 64), 0.01, np.float32)
        for vector, text in zip(vectors, texts, strict=True):
            for word in text.lower().split():
                vector[zlib.crc32(f"{self.name} {word}".encode()) % 64] += 1
        return unit(vectors)

    def embed_query(self, text):
        return self.embed_passages([text])[0]


def set_up_process():
    models._load_embedder = lambda host, name, folder: WordCounter(name)
    os.environ.update(MCP_NLI_DISABLED="1", MCP_LOG_LEVEL="error")
    # Small batches, so that a small input takes several transactions.
    imports.MAX_IMPORT_ITEMS = reader._NOTES_AT_ONCE = indexer._MEMORIES_PER_STEP = rows._ROWS_AT_ONCE = 4


def work_in_one_thread():
    """Then writes come in the same order each time. The scenarios embed and link by themselves."""
    indexer.Indexer.wake = lambda self: None
    indexer.Indexer.settle = lambda self, seconds: self.catch_up()
    Linker.wake = lambda self: None


class Bench:
    def __init__(self, folder, start=None):
        """`folder` is emptied, or made a copy of `start`."""
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(start, folder) if start else folder.mkdir()
        self.folder, self.path, self._memory = folder, folder / "memory.db", None

    @property
    def memory(self):
        self._memory = self._memory or Memwell(self.path)
        return self._memory

    @property
    def runtime(self):
        return self.memory._runtime

    def close(self):
        memory, self._memory = self._memory, None
        if memory:
            memory.close()
