"""Following the vault and the projects' watched files as they change."""

import threading
from collections.abc import Callable, Iterable
from pathlib import Path

from memwell.errors import InvalidInput, MemwellError
from memwell.operations.core.registry import AnyOperation
from memwell.operations.core.results import Result
from memwell.operations.runtime import Runtime
from memwell.operations.tools.forget import forget as memory_forget
from memwell.operations.tools.ingest import ingest as memory_ingest
from memwell.operations.tools.vaults import sync as vault_sync
from memwell.records import EVERYTHING
from memwell.storage import documents, session_start
from memwell.workspace import code
from memwell.workspace.projects import Project, find_project, real_path

# An editor saves by writing a new file and renaming it, and git by several steps. Both have ended after this.
_SETTLE_MILLISECONDS = 400
_LONGEST_BURST_MILLISECONDS = 10_000

# Told of each pass that did something or failed: where, and the result or the error.
Listener = Callable[[str, Result | MemwellError], None]


class Watcher:
    def __init__(self, runtime: Runtime, listener: Listener, vault: Path | None = None) -> None:
        settings = runtime.settings.current()
        self._runtime, self._listener = runtime, listener
        self._vault = vault or settings.vault
        listed = (find_project(entry.root, settings.home, [entry]) for entry in settings.projects if entry.watch)
        self._projects = [project for project in listed if project]
        self.roots = [self._vault] if self._vault else []
        self.roots += [project.root for project in self._projects]
        if not self.roots:
            raise InvalidInput("There is nothing to watch. Give --vault, or set vault.path or projects[].watch.")
        if missing := [root for root in self.roots if not root.is_dir()]:
            raise InvalidInput(f"There is no folder at {missing[0]}. Check the path, and that its drive is mounted.")

    def run(self, stopping: threading.Event) -> None:
        import watchfiles

        is_first = True
        for changes in watchfiles.watch(
            *map(real_path, self.roots),
            step=_SETTLE_MILLISECONDS,
            debounce=_LONGEST_BURST_MILLISECONDS,
            stop_event=stopping,
            # The first pass comes once the watch is in place, so that no change falls between the two.
            rust_timeout=500,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        ):
            self.catch_up(None if is_first else [Path(path) for _, path in changes])
            is_first = False

    def catch_up(self, changed: list[Path] | None = None) -> None:
        """Without `changed`, look at everything. Our own writes are on record, so they come to nothing."""
        if self._vault and (changed is None or any(_within(real_path(self._vault), changed))):
            self._run_and_tell(str(self._vault), vault_sync, vault_path=str(self._vault))
        for project in self._projects:
            if changed is None or any(
                _may_be_watched(project, path) for path in _within(project.root, changed, dots=True)
            ):
                try:
                    self._follow(project)
                except MemwellError as error:
                    self._listener(str(project.root), error)

    def _follow(self, project: Project) -> None:
        store = self._runtime.store()
        namespace = self._runtime.settings.current().pin or store.namespace_of(project, claim=True)
        with store.database.read(EVERYTHING) as tx:
            known = {source: checksum for source, checksum, _ in session_start.files_read(tx, [namespace])}
        # An agent may have ingested a file under its path from the project's root.
        sources = {real_path(project.root / source): source for source in known}
        present = [real_path(project.root / path) for path in code.files_matching(project.root, project.watch)]
        for file in dict.fromkeys(present):
            source = sources.get(file, str(file))
            if file.is_relative_to(project.root) and known.get(source) != code.checksum(file):
                place = {"scope": "project", "namespace": namespace}
                self._run_and_tell(str(file), memory_ingest, path=str(file), source=source, **place)
        # With no file left, the drive or the branch is more likely wrong.
        if not present:
            return
        for source in known:
            path = code.within(project.root, source)
            if (
                path
                and not (project.root / source).exists()
                and any(code.matches(glob, path) for glob in project.watch)
            ):
                with store.database.read(EVERYTHING) as tx:
                    document = documents.from_source(tx, source, namespace)
                if document:
                    self._run_and_tell(source, memory_forget, id=document.id)

    def _run_and_tell(self, where: str, operation: AnyOperation, **arguments: object) -> None:
        try:
            result = self._runtime.run(operation, arguments)
        except MemwellError as error:
            self._listener(where, error)
            return
        counts = ("files_added", "files_updated", "files_deleted", "cases_opened", "errors", "warnings", "forgotten")
        if any(map(result.get, counts)) or result.get("status") in ("new", "updated"):
            self._listener(where, result)


def _within(root: Path, changed: Iterable[Path], *, dots: bool = False) -> list[str]:
    paths = filter(None, (code.within(root, str(path)) for path in changed))
    return [path for path in paths if dots or "/." not in f"/{path}"]


def _may_be_watched(project: Project, path: str) -> bool:
    """A folder that was moved gives no event for the files in it."""
    return any(code.matches(glob, path) for glob in project.watch) or not Path(path).suffix


def summary(outcome: Result | MemwellError) -> str:
    if isinstance(outcome, MemwellError):
        return str(outcome)
    if "vault_name" not in outcome:
        return "retired" if "forgotten" in outcome else str(outcome["status"])
    counts = ", ".join(f"{outcome[f'files_{name}']} {name}" for name in ("added", "updated", "deleted"))
    return "; ".join([counts, *outcome["errors"], *outcome.get("warnings", ())])
