"""A model that loads in the background, once, for every thread that wants it."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Generic, TypeVar

from memwell.errors import ModelError
from memwell.inference import files
from memwell.log import log

Model = TypeVar("Model")

_RETRY_AFTER_SECONDS = 30


class Slot(Generic[Model]):
    def __init__(self, name: str, load: Callable[[str, Path], Model]) -> None:
        self.name = name
        self._load = load
        self._lock = threading.Lock()
        self._loading: Future[Model] | None = None
        self._downloading = False
        self._retry_at = float("inf")

    def start(self) -> Future[Model]:
        """Begin to load, unless that is under way, done, or failed a moment ago."""
        with self._lock:
            if self._loading is None or time.monotonic() >= self._retry_at:
                folder = files.find(self.name)
                self._loading, self._downloading, self._retry_at = Future(), folder is None, float("inf")
                threading.Thread(target=self._fill, args=(self._loading, folder), daemon=True).start()
            return self._loading

    def get(self, *, wait_for_download: bool) -> Model:
        loading = self.start()
        if self._downloading and not loading.done() and not wait_for_download:
            raise ModelError(f"The model {self.name} is still downloading.")
        if error := loading.exception():
            raise ModelError(str(error)) from error
        return loading.result()

    def _fill(self, loading: Future[Model], folder: Path | None) -> None:
        try:
            loading.set_result(self._load(self.name, folder or files.download(self.name)))
        except Exception as error:  # noqa: BLE001 - the native loaders raise plain exceptions, and callers wait
            if not isinstance(error, ModelError):
                error = ModelError(
                    f"The model {self.name} could not be loaded ({error}). If its files are damaged or half "
                    f"downloaded, delete them ({files.home_of(self.name)}) and try again."
                )
            log("warn", "model_unavailable", reason=str(error))
            self._retry_at = time.monotonic() + _RETRY_AFTER_SECONDS
            loading.set_exception(error)
