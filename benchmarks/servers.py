"""The MCP servers under test: how each is started, and how an agent stores and searches with it."""

import json
import os
import shutil
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter
from typing import Any, Self

from huggingface_hub.constants import HF_HOME

from benchmarks.errors import BenchmarkError
from benchmarks.metrics import DEPTH
from benchmarks.reference import model_file
from benchmarks.stdio import Client, connected
from benchmarks.systems import MEMWELL_FILE, require_stored, sound

_PEER_MODEL_FOLDER = ".cache/mcp_memory/onnx_models/all-MiniLM-L6-v2/onnx"
_PEER_MODEL_FILES = ("onnx/model.onnx", "tokenizer.json", "config.json")


class Server(ABC):
    """A server whose home folder, with its store, lasts from one start to the next."""

    name: str
    client: Client

    def __init__(self, home: Path, command: Sequence[str], variables: Mapping[str, str]) -> None:
        home.mkdir(parents=True, exist_ok=True)
        self._home, self._command = home, command
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
        self._environment = {**inherited, "HOME": str(home), **variables}

    @contextmanager
    def running(self) -> Iterator[Self]:
        with connected(self.name, self._command, self._environment, self._home) as self.client:
            yield self

    def first_answer(self, query: str) -> float:
        """Milliseconds from starting a process to the answer to its first search."""
        start = perf_counter()
        with self.running():
            self.search(query)
            return 1000 * (perf_counter() - start)

    @abstractmethod
    def store(self, text: str) -> None: ...

    @abstractmethod
    def search(self, query: str) -> str:
        """The answer as an agent would read it."""


class MemwellServer(Server):
    name = "memwell"

    def __init__(self, home: Path, search_arguments: Mapping[str, Any]) -> None:
        command = [sys.executable, "-m", "memwell", "--db", str(home / MEMWELL_FILE)]
        super().__init__(home, command, {"HF_HOME": HF_HOME})
        self._search_arguments = {"limit": DEPTH, **search_arguments}

    def store(self, text: str) -> None:
        require_stored(json.loads(self.client.call("memory_store", {"content": text})))

    def search(self, query: str) -> str:
        answer = self.client.call("memory_search", {"query": query, **self._search_arguments})
        sound(json.loads(answer))
        return answer


class PeerServer(Server):
    """mcp-memory-service on SQLite and ONNX, with the same embedder as Memwell and nothing on the network."""

    name = "mcp-memory-service"

    def __init__(self, home: Path, executable: Path) -> None:
        variables = {
            "MCP_MEMORY_BASE_DIR": str(home),
            "MCP_MEMORY_SQLITE_PATH": str(home / "memories.db"),
            "MCP_MEMORY_USE_ONNX": "1",
            "MCP_MEMORY_ONNX_ALLOW_DOWNLOAD": "0",
            "MCP_MDNS_ENABLED": "false",
            "MCP_HTTP_ENABLED": "false",
            "HF_HUB_OFFLINE": "1",
        }
        super().__init__(home, [str(executable), "server"], variables)
        model = home / _PEER_MODEL_FOLDER
        model.mkdir(parents=True)
        for name in _PEER_MODEL_FILES:
            shutil.copyfile(model_file(name), model / Path(name).name)

    def store(self, text: str) -> None:
        # Without a conversation, it refuses a note that resembles another.
        answer = self.client.call("memory_store", {"content": text, "conversation_id": "benchmark"})
        if "success" not in answer.lower():
            raise BenchmarkError(f"{self.name} did not store a new note: {answer}")

    def search(self, query: str) -> str:
        answer = self.client.call("memory_search", {"query": query, "limit": DEPTH})
        # It reports failures as ordinary results.
        if answer.startswith("Error"):
            raise BenchmarkError(f"{self.name} did not search: {answer}")
        return answer
