"""Calling operations. Validation, visibility and sanitising wrap every one of them here."""

import difflib
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NoReturn, cast

from memwell.errors import InvalidInput, MemwellError, NotPermitted, ReadOnly, StorageError
from memwell.inference import models
from memwell.inference.governor import Governor
from memwell.operations.core import takeover
from memwell.operations.core.caller import OWNER, Caller
from memwell.operations.core.context import Context
from memwell.operations.core.open_store import Store
from memwell.operations.core.registry import AnyOperation, Effect, Operation, Shape
from memwell.operations.core.results import Result
from memwell.operations.team import forwarding
from memwell.operations.team.namespaces import namespace_for
from memwell.operations.team.sides import Sides
from memwell.operations.tool_sets import main_tools, named
from memwell.records import EVERYTHING, View
from memwell.settings import Settings, SettingsSource
from memwell.settings.team import Team
from memwell.storage import derived_links, index
from memwell.text.sanitize import sanitize, sanitize_all
from memwell.vault.folder import located
from memwell.webhooks.network import Courier
from memwell.workspace import Workspace

_IDLE_SECONDS = 60
_ON_THE_VAULT = ("vault_sync", "vault_status", "memory_export_vault")
# A call that names memories in one of these parameters may reach every namespace that the caller holds.
# So may an undo, since a move ends in another namespace than it began.
_BY_ID = ("id", "memory_id", "memories", "ids", "from_namespace")


class Runtime:
    """What one process holds between calls. It is safe to share among threads."""

    def __init__(
        self,
        settings: SettingsSource,
        *,
        clock: Callable[[], float] = time.time,
        wait_for_downloads: bool = True,
        courier: Courier | None = None,
        is_unattended: bool = False,
        forwards: bool = True,
        remote: str | None = None,
    ) -> None:
        """Without `forwards`, this machine's own database is used even if its user has joined a team.

        With `remote`, every call is refused unless that is the server which the user has approved.
        """
        self._remote = remote
        self._forwards = forwards
        self._empty: tempfile.TemporaryDirectory[str] | None = None
        self.courier = courier or Courier()
        self.settings = settings
        # Nobody reads the results of such a process, so it leaves notices for another.
        self._is_unattended = is_unattended
        self._clock = clock
        self._wait_for_downloads = wait_for_downloads
        self._governor = Governor(settings.current, self.now)
        # A config file may name another database at any time, while calls still use the one before.
        self._stores: dict[Path | str, Store] = {}
        self._lock = threading.Lock()
        self._called_at = 0.0

    def now(self) -> int:
        return round(self._clock() * 1000)

    def store(self) -> Store:
        """With a team, this is the personal store."""
        return self._store_for(self.settings.current())

    @property
    def team(self) -> Team | None:
        """The server to which calls go."""
        return self.settings.current().team if self._forwards else None

    @property
    def has_personal_store(self) -> bool:
        return _exists(self.settings.current().database)

    @property
    def has_store(self) -> bool:
        """False for a member of a team who has no personal notes."""
        settings = self.settings.current()
        return not self._is_member(settings) or _exists(settings.database)

    def _is_member(self, settings: Settings) -> bool:
        return self._forwards and bool(settings.team or self._remote)

    def _store_for(self, settings: Settings, *, creates: bool = False) -> Store:
        """In a team, an empty store stands in for the personal one until a note is written there."""
        if creates or not self._is_member(settings) or _exists(settings.database):
            return self._store_at(settings.database)
        with self._lock:
            self._empty = self._empty or tempfile.TemporaryDirectory(prefix="memwell-", ignore_cleanup_errors=True)
            path = Path(self._empty.name, "empty.db")
        return self._store_at(path)

    def _store_at(self, path: Path | str) -> Store:
        with self._lock:
            if path not in self._stores:
                self._stores[path] = Store(path, self.settings.current, self.now)
            return self._stores[path]

    def open(self) -> None:
        """Fail now, rather than at the first call, if the database or its model cannot be used."""
        if not self.team:
            self.store().indexer.slot()

    def warm_up(self) -> None:
        """Start to load the embedder, and to index whatever waits, without waiting for either."""
        from memwell.operations.recall.receipts import take_in_receipts

        if not self.has_store:
            return
        self.store().indexer.slot()[0].start()
        take_in_receipts(self.store(), wait=False)
        self.index_in_background()

    def _context(self, caller: Caller, files: Sequence[str] = (), *, creates: bool = False) -> Context:
        """A call whose `files` lie in another worktree of the project runs in that worktree."""
        settings, workspace = self.settings.current_with_workspace()
        if caller.is_remote:
            settings, workspace = settings._replace(problems=()), Workspace()
        workspace = _holding(files, caller.workspace or workspace)
        return Context(
            partial(self._store_for, settings, creates=creates),
            self._governor,
            caller.settings or settings,
            caller,
            workspace,
            self.now,
            self._wait_for_downloads,
            self.courier,
        )

    def call(self, tool: str, arguments: dict[str, object], caller: Caller = OWNER) -> Result:
        """Run a tool by the name that a client gave."""
        if (operation := named(tool)) is None:
            close = difflib.get_close_matches(tool, main_tools(), n=1)
            hint = f" Did you mean {close[0]}?" if close else ""
            raise InvalidInput(sanitize(f"There is no tool {tool[:60]}.{hint}"))
        with self.settings.for_one_call():
            result: Result = self.run(operation, arguments, caller)
        return result

    def run(self, operation: Operation[..., Shape], arguments: Mapping[str, object], caller: Caller = OWNER) -> Shape:
        """The one way in for every caller: MCP, HTTP, Python, commands and workers."""
        if self._remote and not forwarding.is_address_of(self.team, self._remote):
            with _sanitized_errors():
                raise forwarding.not_approved(self._remote)
        # A key is someone else's, who must not act with this user's token.
        if not (self.team and caller.is_local_user):
            return self.run_locally(operation, arguments, caller)
        if forwarding.belongs_to_this_machine(operation) and not forwarding.writes_notes(operation):
            return self.run_locally(operation, arguments, caller)
        from memwell.operations.team import routing

        with _sanitized_errors():
            return cast(Shape, routing.run(self.sides(caller), operation, arguments))

    def sides(self, caller: Caller = OWNER) -> Sides:
        return Sides(
            partial(self.run_on_team, caller=caller),
            partial(self.run_locally, caller=caller),
            self.has_personal_store,
            caller.settings or self.settings.current(),
        )

    def run_on_team(
        self, operation: Operation[..., Shape], arguments: Mapping[str, object], caller: Caller = OWNER
    ) -> Shape:
        """On the team's server alone."""
        team = self.team
        assert team
        settings, workspace = self.settings.current_with_workspace()
        settings = caller.settings or settings
        files = arguments.get("files")
        workspace = _holding(files if isinstance(files, list) else (), caller.workspace or workspace)

        def work() -> Shape:
            return cast(Shape, forwarding.forward(team, settings, workspace, operation, arguments, caller))

        with _sanitized_errors():
            return sanitize_all(operation.answer(work))

    def run_locally(
        self, operation: Operation[..., Shape], arguments: Mapping[str, object], caller: Caller = OWNER
    ) -> Shape:
        """On this machine's database, which in a team is the personal one."""
        self._called_at = time.monotonic()
        if caller.is_read_only and operation.effect is not Effect.READ:
            raise ReadOnly
        with _sanitized_errors():
            keywords, ignored = operation.validate(arguments)
            return sanitize_all(operation.answer(lambda: self._run(operation, keywords, ignored, caller)))

    def _run(
        self, operation: Operation[..., Shape], keywords: dict[str, Any], ignored: list[str], caller: Caller
    ) -> Shape:
        settings = caller.settings or self.settings.current()
        pin = settings.pin
        # It is filled in here, so that a tenant's reach is checked for it as for a path that was given.
        if operation.name in _ON_THE_VAULT and settings.vault and not keywords.get("vault_path"):
            keywords["vault_path"] = str(settings.vault)
        caller, own = self._in_remote_project(caller, pin, claim=operation.effect is Effect.WRITE)
        view = confine(operation, keywords, caller.view, pin)
        context = self._context(
            caller._replace(view=view), keywords.get("files") or (), creates=forwarding.writes_notes(operation)
        )
        context.remote_namespace = own
        if operation.manages_store:
            result, notices = operation(context, **keywords), []
        else:
            result = self._run_on_store(operation, context, keywords)
            notices = [] if caller.is_remote or self._is_unattended else context.store.take_notices()
        if self.team and forwarding.belongs_to_this_machine(operation) and forwarding.writes_notes(operation):
            context.warn("This is now a personal note on this machine, and the team does not see it.")
        if warnings := [*context.warnings, *ignored, *context.settings.problems, *notices]:
            return cast(Shape, {**result, "warnings": warnings})
        return result

    def _in_remote_project(self, caller: Caller, pin: str | None, *, claim: bool) -> tuple[Caller, str | None]:
        """The caller with its project's namespace as its default, and that namespace."""
        workspace, held = caller.workspace, caller.view.namespaces
        if not (workspace and workspace.remote):
            return caller, None
        reach = (pin,) if held is None and pin else held
        own = namespace_for(self.store().database, workspace.remote, reach, claim=claim and not caller.is_read_only)
        if workspace.checkout:
            workspace.checkout.namespace = own
        if held:
            caller = caller._replace(view=caller.view._replace(namespaces=tuple(dict.fromkeys([own, *held]))))
        return caller, own

    def _run_on_store(self, operation: Operation[..., Shape], context: Context, keywords: dict[str, Any]) -> Shape:
        context.store.linker.postpone()
        if operation.effect is Effect.READ:
            return operation(context, **keywords)
        # The vault's code is slow to import, and a search needs none of it.
        from memwell.operations.vault.mirror import mirroring

        if keywords.get("vault_path"):
            context.settings.check_vault()
        with mirroring(context):
            result = operation(context, **keywords)
        # The write is committed, so nothing that follows may report it as failed.
        with suppress(StorageError):
            self.index_in_background()
        return result

    def index_in_background(self) -> None:
        if not self.has_store:
            return
        store = self.store()
        with store.database.read(EVERYTHING) as tx:
            if index.count_waiting(tx, at_most=1):
                store.indexer.wake()
            if derived_links.unlinked(tx, 1):
                store.linker.wake()

    def rest_when_idle(self) -> NoReturn:
        """Give back what calls have cached, whenever none has come for a while. The embedder stays, for the hooks."""
        rested_at = 0.0
        while True:
            time.sleep(_IDLE_SECONDS)
            if rested_at < self._called_at < time.monotonic() - _IDLE_SECONDS:
                rested_at = time.monotonic()
                self.rest()

    def rest(self) -> None:
        with self._lock:
            for store in self._stores.values():
                store.rest()
        models.return_freed_memory()

    def close(self) -> None:
        with self._lock:
            while self._stores:
                self._stores.popitem()[1].close()
            if self._empty:
                self._empty.cleanup()
                self._empty = None


@contextmanager
def _sanitized_errors() -> Iterator[None]:
    try:
        yield
    except MemwellError as error:
        error.args = (sanitize(str(error)),)
        raise


def _exists(database: Path | str) -> bool:
    """A predecessor's file does not count, since opening it would make a database beside it."""
    return isinstance(database, str) or (database.exists() and not takeover.is_due(database))


def _holding(files: Sequence[str], workspace: Workspace) -> Workspace:
    return next((other for other in map(workspace.at, files) if other is not workspace), workspace)


def confine(operation: AnyOperation, keywords: dict[str, Any], view: View, pin: str | None) -> View:
    """Set the namespace among the call's `keywords`, and return the view under which it is to run."""
    is_pinned = view.namespaces is None
    held = (pin,) if is_pinned and pin else view.namespaces
    if held is None:
        return view
    conditions = keywords.get("filter") or {}
    asked = keywords.get("namespace") or conditions.get("namespace")
    if keywords.get("vault_path"):
        folder = located(keywords["vault_path"]).name
        if folder not in held:
            raise NotPermitted("Vault path is outside the pinned namespace")
        asked = asked or folder
    # A pin replaces the namespace that was asked for, except where that would erase the wrong memories.
    if asked and asked not in held and (operation.effect is Effect.DESTRUCTIVE or not is_pinned):
        raise NotPermitted("Namespace not permitted")
    chosen = asked if asked in held else held[0]
    if conditions.get("namespace"):
        keywords["filter"] = conditions | {"namespace": chosen}
    if "namespace" in operation.parameters:
        keywords["namespace"] = chosen
    elif operation.name != "undo_action" and not any(keywords.get(name) for name in _BY_ID):
        held = (chosen,)
    return view._replace(namespaces=held)
