"""Writers in threads, and the record of what they were told is stored."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from random import Random

from tests.faults.notes import note
from tests.support.server import eventually


class Load:
    def __init__(self):
        self.acknowledged = {}
        self._stopping, self._writers = threading.Event(), []

    def _write(self, store, random):
        while not self._stopping.is_set():
            text = note(random)
            if id := store(text):
                self.acknowledged[id] = text

    def wait_for(self, more):
        """Until so many more writes are acknowledged, or a writer has failed."""
        wanted = len(self.acknowledged) + more
        eventually(lambda: [done.result() for done in self._writers if done.done()] or len(self.acknowledged) >= wanted)

    @contextmanager
    def running(self, stores, random):
        """Each of `stores` takes a text, and returns its id or None."""
        with ThreadPoolExecutor(len(stores)) as pool:
            self._writers = [pool.submit(self._write, store, Random(random.random())) for store in stores]
            try:
                yield self
            finally:
                self._stopping.set()
        for writer in self._writers:
            writer.result()
