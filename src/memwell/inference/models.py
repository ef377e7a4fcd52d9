"""The models of this process. Every store that it opens shares them.

Model code is slow to import, so it is imported by the thread that loads the model.
"""

import atexit
import concurrent.futures.thread  # noqa: F401 - loaders need it, and it cannot be imported once Python is exiting
import ctypes
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import ContextVar
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

from memwell.errors import ModelError
from memwell.inference import files
from memwell.inference.files import OLLAMA
from memwell.log import log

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


@cache
def nli(name: str) -> "Slot[CrossEncoder]":
    """It is the largest model, and few stores ask it anything."""
    return Slot(name, partial(_load_cross_encoder, is_seldom_used=True), _IDLE_SECONDS / 5)


def _load_embedder(ollama_host: str, name: str, folder: Path) -> "Embedder":
    if name.startswith(OLLAMA):
        from memwell.inference.ollama import OllamaEmbedder

        return OllamaEmbedder(name, ollama_host)
    from memwell.inference.embedder import LocalEmbedder

    return LocalEmbedder(name, folder)


def _load_cross_encoder(name: str, folder: Path, *, is_seldom_used: bool = False) -> "CrossEncoder":
    from memwell.inference.cross_encoder import CrossEncoder

    return CrossEncoder(name, folder, is_seldom_used=is_seldom_used)


Model = TypeVar("Model")

_RETRY_AFTER_SECONDS = 30

# Python aborts if it shuts down while a thread is in ONNX Runtime. So exit waits for a load, though not for a download.
_IN_NATIVE_CODE = threading.Lock()
atexit.register(_IN_NATIVE_CODE.acquire)

# Told a model's name when a caller is about to wait for its download. The command line explains the wait.
BEFORE_WAITING: ContextVar[Callable[[str], None] | None] = ContextVar("before_waiting", default=None)


class Slot(Generic[Model]):
    def __init__(self, name: str, load: Callable[[str, Path], Model], idle_seconds: float | None = None) -> None:
        """With `idle_seconds`, the model is let go after so long without use."""
        self.name = name
        self._load = load
        self._lock = threading.Lock()
        self._loading: Future[Model] | None = None
        self._downloading = False
        self._failure: ModelError | None = None
        self._failed_at = 0.0
        self._idle_seconds = idle_seconds
        self._used_at = 0.0

    @property
    def is_loaded(self) -> bool:
        loading = self._loading
        return loading is not None and loading.done() and not loading.exception()

    def start(self) -> Future[Model]:
        """Begin to load, unless that is under way, done, or failed a moment ago."""
        with self._lock:
            self._used_at = time.monotonic()
            if self._loading is None or self._deserves_retry(self._loading):
                folder = files.find(self.name)
                self._loading, self._downloading = Future(), folder is None
                threading.Thread(target=self._fill, args=(self._loading, folder), daemon=True).start()
            return self._loading

    def get(self, *, wait_for_download: bool) -> Model:
        loading = self.start()
        if self._downloading and not loading.done():
            if not wait_for_download:
                # Calls that are far apart each start a new attempt, and would otherwise never hear why it fails.
                raise ModelError(
                    f"{self._failure} Another attempt is under way."
                    if self._failure
                    else f"The model {self.name} is still downloading."
                )
            if announce := BEFORE_WAITING.get():
                announce(self.name)
        if error := loading.exception():
            raise ModelError(str(error)) from error
        return loading.result()

    def _deserves_retry(self, loading: Future[Model]) -> bool:
        if not loading.done() or not loading.exception():
            return False
        # Another process may have fetched what this one could not.
        has_arrived = self._downloading and files.find(self.name) is not None
        return has_arrived or time.monotonic() - self._failed_at >= _RETRY_AFTER_SECONDS

    def _fill(self, loading: Future[Model], folder: Path | None) -> None:
        try:
            folder = folder or files.download(self.name)
            self._downloading = False
            with _IN_NATIVE_CODE:
                loading.set_result(self._load(self.name, folder))
        except Exception as error:  # noqa: BLE001 - the native loaders raise plain exceptions, and callers wait
            if not isinstance(error, ModelError):
                error = ModelError(
                    f"The model {self.name} could not be loaded ({error}). If its files are damaged or half "
                    f"downloaded, delete them ({files.home_of(self.name)}) and try again."
                )
            log("warn", "model_unavailable", reason=str(error))
            self._failure, self._failed_at = error, time.monotonic()
            loading.set_exception(error)
        else:
            self._used_at = time.monotonic()
            if self._idle_seconds is not None:
                threading.Thread(target=self._unload_when_idle, args=(self._idle_seconds,), daemon=True).start()
            return_freed_memory()

    def _unload_when_idle(self, seconds: float) -> None:
        while True:
            with self._lock:
                left = self._used_at + seconds - time.monotonic()
                if left <= 0:
                    self._loading = None
                    break
            time.sleep(left)
        return_freed_memory()


def return_freed_memory() -> None:
    """glibc keeps what a model has freed, which is tens of megabytes, until it is asked to give it back."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
