"""Where a run keeps its stores, away from the user's own settings and memories."""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, chdir, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import memwell
from benchmarks import postgres
from benchmarks.datasets import Document
from benchmarks.systems import MEMWELL_FILE, SYSTEMS, MemwellSystem, System
from memwell.inference.files import DEFAULT_EMBEDDER

MODEL_VARIABLES = (
    "MCP_MEMORY_MODEL",
    "MCP_MEMORY_DIMENSIONS",
    "MCP_MEMORY_RERANKER_MODEL",
    "MCP_MEMORY_NLI_MODEL",
)


def chosen_models() -> dict[str, str]:
    """The only settings that reach a run from outside. Reports name them."""
    return {name: os.environ[name] for name in MODEL_VARIABLES if os.environ.get(name)}


@dataclass(frozen=True)
class Workspace:
    scratch: Path
    kept: Path | None
    # With a server, Memwell's stores are copied there once they are filled.
    postgres: str | None = None

    @contextmanager
    def filled(self, name: str, documents: Sequence[Document], search_arguments: Mapping[str, Any]) -> Iterator[System]:
        """Open a system on a throwaway store of the documents. Even a search changes a store."""
        with ExitStack() as stack:
            folder = stack.enter_context(self.filled_folder(name, documents))
            if self.postgres and name == "memwell":
                url = stack.enter_context(postgres.copied(folder / MEMWELL_FILE, self.postgres))
                yield stack.enter_context(closing(MemwellSystem(folder, search_arguments, url)))
            else:
                yield stack.enter_context(closing(SYSTEMS[name](folder, search_arguments)))

    def filled_folder(self, name: str, documents: Sequence[Document]) -> AbstractContextManager[Path]:
        return self.copy(f"{name}-{len(documents)}", documents, partial(_fill, name, documents))

    @contextmanager
    def copy(self, label: str, documents: Sequence[Document], fill: Callable[[Path], None]) -> Iterator[Path]:
        """A throwaway folder as `fill` leaves it. The label and the documents tell kept stores apart."""
        with TemporaryDirectory(dir=self.scratch) as temporary:
            folder = Path(temporary)
            if self.kept:
                original = self.kept / f"{label}-{_fingerprint(documents)}"
                if not original.exists():
                    _keep(fill, original)
                shutil.copytree(original, folder, dirs_exist_ok=True)
            else:
                fill(folder)
            yield folder


@contextmanager
def isolated(kept: Path | None = None, server: str | None = None) -> Iterator[Workspace]:
    """Run with default settings and no current project. Relative paths do not survive it."""
    kept = kept.resolve() if kept else None
    with TemporaryDirectory(prefix="memwell-benchmark-") as temporary:
        scratch = Path(temporary)
        config = scratch / "defaults.json"
        config.write_text("{}")
        variables = {name: value for name, value in os.environ.items() if not _is_setting(name)}
        with _environment(variables | {"MCP_MEMORY_CONFIG_PATH": str(config)}), chdir(scratch):
            yield Workspace(scratch, kept, server)


def _is_setting(name: str) -> bool:
    return name == "CLAUDE_PROJECT_DIR" or (name.startswith("MCP_") and name not in MODEL_VARIABLES)


@contextmanager
def _environment(variables: Mapping[str, str]) -> Iterator[None]:
    before = dict(os.environ)
    os.environ.clear()
    os.environ.update(variables)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def _fill(name: str, documents: Sequence[Document], folder: Path) -> None:
    with closing(SYSTEMS[name](folder, {})) as system:
        system.fill(documents)


def _keep(fill: Callable[[Path], None], folder: Path) -> None:
    """The folder appears only when complete, so an interrupted run leaves no half store to be reused."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix="unfinished-", dir=folder.parent) as temporary:
        unfinished = Path(temporary) / "store"
        unfinished.mkdir()
        fill(unfinished)
        unfinished.rename(folder)


def _fingerprint(documents: Sequence[Document]) -> str:
    # A store keeps its embedder, so one that was filled under another default must not be reused.
    embedder = chosen_models().get("MCP_MEMORY_MODEL", DEFAULT_EMBEDDER)
    digest = hashlib.sha256(repr((memwell.__version__, embedder)).encode())
    for document in documents:
        digest.update(repr(document).encode())
    return digest.hexdigest()[:16]
