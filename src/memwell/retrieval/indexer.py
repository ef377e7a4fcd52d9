"""Giving memories their vectors: at once where that is quick, else in the background."""

import atexit
import random
import threading
import traceback
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import wait
from typing import TYPE_CHECKING

from memwell.errors import MemwellError, ModelError
from memwell.inference import models
from memwell.inference.files import DEFAULT_EMBEDDER, GRANITE, MINILM
from memwell.inference.models import Slot
from memwell.log import log
from memwell.records import EVERYTHING, Memory, Space, Vectors
from memwell.settings import Settings
from memwell.storage import index, memories
from memwell.storage.engine import Database
from memwell.text.entries import passage_texts

if TYPE_CHECKING:
    from memwell.inference.embedder import Embedder

# Called with the number done and the number in all.
Progress = Callable[[int, int], None]

_MEMORIES_PER_STEP = 256
_CHARACTERS_PER_STEP = 100_000
_PASSAGES_PER_RUN = 256


class WrongModel(ModelError):
    """The settings ask for another model than the store was built with."""


class _Stopped(Exception):
    """The store is closing."""


def chosen_model(settings: Settings, space: Space) -> str:
    if settings.model and space.model and settings.model != space.model:
        raise WrongModel(
            f"This database was embedded with {space.model}, but MCP_MEMORY_MODEL asks for {settings.model}. "
            "Run `memwell reembed` to switch, or unset the variable."
        )
    return settings.model or space.model or DEFAULT_EMBEDDER


def check_dimensions(settings: Settings, embedder: "Embedder") -> None:
    if settings.dimensions not in (None, embedder.dimensions):
        raise WrongModel(
            f"MCP_MEMORY_DIMENSIONS is {settings.dimensions}, but {embedder.name} gives {embedder.dimensions}. "
            "Unset it."
        )


class Indexer:
    def __init__(self, database: Database, settings: Callable[[], Settings]) -> None:
        self._database = database
        self._settings = settings
        self._lock = threading.Lock()
        self._stepping = threading.Lock()
        self._worker: threading.Thread | None = None
        self._has_news = False
        self._stopping = threading.Event()

    def slot(self) -> "tuple[Slot[Embedder], Space]":
        with self._database.read(EVERYTHING) as tx:
            space = index.space(tx)
        settings = self._settings()
        return models.embedder(chosen_model(settings, space), settings.ollama_host), space

    def embedder(self, *, wait_for_download: bool) -> "Embedder":
        slot, space = self.slot()
        embedder = slot.get(wait_for_download=wait_for_download)
        check_dimensions(self._settings(), embedder)
        if space.dimensions not in (None, embedder.dimensions):
            raise WrongModel(
                f"{embedder.name} now gives {embedder.dimensions} dimensions, but this database was embedded "
                f"with {space.dimensions}. Run `memwell reembed`."
            )
        return embedder

    def tag_embedder(self, *, wait_for_download: bool) -> "Embedder":
        """Granite judges single words unlike MiniLM, on which the rules for tags and categories are tuned."""
        if self.slot()[0].name == GRANITE:
            return models.embedder(MINILM, self._settings().ollama_host).get(wait_for_download=wait_for_download)
        return self.embedder(wait_for_download=wait_for_download)

    def embed(self, embedder: "Embedder", batch: Sequence[Memory], known: Mapping[str, bytes] = {}) -> list[Vectors]:
        """`known` holds the vectors of passages that need no embedding, by their text."""
        # These need numpy, which a server starts without.
        from memwell.retrieval.cues import with_cues
        from memwell.retrieval.vectors import quantize

        passages = [passage_texts(memory) for memory in batch]
        cues = [memory.recall_when for memory in batch]
        rows = dict(known)
        # An int8 model's result depends a little on the rest of its batch, so cues get batches of their own.
        for group in (passages, cues):
            texts = list(dict.fromkeys(text for of_one in group for text in of_one if text not in rows))
            for start in range(0, len(texts), _PASSAGES_PER_RUN):
                if start and self._stopping.is_set():
                    raise _Stopped
                run = texts[start : start + _PASSAGES_PER_RUN]
                rows.update(zip(run, quantize(embedder.name, embedder.embed_passages(run)).rows(), strict=True))

        def joined(own: Sequence[str]) -> Vectors:
            return Vectors(embedder.name, embedder.dimensions, b"".join(rows[text] for text in own))

        return [with_cues(joined(own), joined(its_cues)) for own, its_cues in zip(passages, cues, strict=True)]

    def catch_up(self, progress: Progress | None = None) -> int:
        """Index everything that waits, in this thread, and return how many memories that was."""
        with self._database.read(EVERYTHING) as tx:
            total = left = index.count_waiting(tx)
        while self._add_entries():
            pass
        while done := self._add_vectors():
            left = max(0, left - done)
            if progress:
                progress(total - left, total)
        if progress and left:
            # Other threads or processes did the rest.
            progress(total, total)
        return total

    def wake(self) -> None:
        """Have the background thread look for waiting memories."""
        with self._lock:
            self._has_news = True
            if self._worker is None and not self._stopping.is_set():
                self._worker = threading.Thread(target=self._work, name="memwell-indexer", daemon=True)
                self._worker.start()
                # Python aborts if it shuts down while the thread is in the model, so a store left open is stopped.
                atexit.unregister(self.close)
                atexit.register(self.close)

    def settle(self, seconds: float) -> None:
        """Give the background thread this long to finish."""
        self.wake()
        self._join(seconds)

    def close(self) -> None:
        self._stopping.set()
        self._join(None)
        atexit.unregister(self.close)

    def _join(self, seconds: float | None) -> None:
        # Under the lock, a worker has always been started.
        with self._lock:
            worker = self._worker
        if worker:
            worker.join(seconds)

    def _work(self) -> None:
        try:
            while self._take_news():
                self.catch_up()
        except MemwellError as error:
            log("warn", "indexing_paused", reason=str(error))
        except _Stopped:
            pass
        except Exception:  # noqa: BLE001 - nobody waits for this thread, so the log is the only witness
            log("error", "indexing_crashed", traceback=traceback.format_exc())
        finally:
            with self._lock:
                if self._worker is threading.current_thread():
                    self._worker = None

    def _take_news(self) -> bool:
        with self._lock:
            news, self._has_news = self._has_news, False
            if not news:
                self._worker = None
            return news

    def _add_entries(self) -> int:
        self._check_stop()
        with self._database.read(EVERYTHING) as tx:
            if not index.waiting_for_entries(tx, 1):
                return 0
        with self._database.write(EVERYTHING) as tx:
            batch = memories.by_key(tx, index.waiting_for_entries(tx, _MEMORIES_PER_STEP))
            for memory in batch.values():
                index.rebuild_entry(tx, memory)
        return len(batch)

    def _add_vectors(self) -> int:
        with self._stepping:
            self._check_stop()
            with self._database.read(EVERYTHING) as tx:
                keys = index.waiting_for_vectors(tx, _MEMORIES_PER_STEP, random.random())
                batch = memories.by_key(tx, memories.first_fitting(tx, keys, _CHARACTERS_PER_STEP)).values()
            if not batch:
                return 0
            loading = self.slot()[0].start()
            while not wait([loading], timeout=0.1).done:
                self._check_stop()
            made = self.embed(self.embedder(wait_for_download=True), list(batch))
            with self._database.write(EVERYTHING) as tx:
                for memory, vectors in zip(batch, made, strict=True):
                    index.fill(tx, memory, vectors)
            return len(batch)

    def _check_stop(self) -> None:
        if self._stopping.is_set():
            raise _Stopped
