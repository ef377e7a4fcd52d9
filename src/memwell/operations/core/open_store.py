"""One open database, with the background work that belongs to it."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from memwell import journal
from memwell.errors import StorageError
from memwell.log import log
from memwell.operations.core import takeover
from memwell.records import EVERYTHING
from memwell.retrieval.indexer import Indexer
from memwell.retrieval.linker import Linker
from memwell.settings import Settings
from memwell.settings.stores import name_of_store
from memwell.storage import FORMAT_VERSION, migrations, project_claims
from memwell.storage.opening import open_database
from memwell.storage.sqlite import spool_of
from memwell.storage.usage import UsageLog
from memwell.workspace.projects import Claim, Project, claim_for

if TYPE_CHECKING:
    from memwell.graph.vocabulary import Vocabularies


class Store:
    def __init__(self, configured: Path | str, settings: Callable[[], Settings], clock: Callable[[], int]) -> None:
        taken_over = takeover.on_first_start(configured, clock) if isinstance(configured, Path) else None
        self.database = open_database(configured, clock)
        self.configured = configured
        self.file = Path(self.database.name) if isinstance(configured, Path) else None
        if self.file:
            self.receipts_folder = spool_of(self.file)
        else:
            self.receipts_folder = journal.receipts_folder(settings().home, name_of_store(configured))
        self.usage = UsageLog(self.database)
        self.indexer = Indexer(self.database, settings)
        self.linker = Linker(self.database)
        # Said once, in the next result.
        self._notices: list[str] = []
        self._claims: dict[Project, tuple[list[Claim], Claim]] = {}
        if taken_over:
            log("info", "database_taken_over", summary=taken_over)
            self._notices.append(taken_over)
        with self.database.read(EVERYTHING) as tx:
            self._upgrade_notice = migrations.notice(tx)
        if self._upgrade_notice and self.database.format_found < FORMAT_VERSION:
            log("warn", "database_upgraded", summary=self._upgrade_notice)

    @cached_property
    def vocabularies(self) -> "Vocabularies":
        # Only the graph's tools need it, so a server starts without.
        from memwell.graph.vocabulary import Vocabularies

        return Vocabularies()

    def take_notices(self) -> list[str]:
        """What the owner is still to be told. Of all the processes that share the store, one tells of an upgrade."""
        notices, self._notices = self._notices, []
        if self._upgrade_notice:
            # The call that asks has succeeded, so it neither waits nor fails here. A later one tells instead.
            with suppress(StorageError), self.database.write_if_free(EVERYTHING) as tx:
                if tx:
                    if notice := migrations.take_notice(tx):
                        notices.append(notice)
                    self._upgrade_notice = None
        return notices

    def namespace_of(self, project: Project, *, claim: bool) -> str:
        """The project's namespace. With `claim`, the store remembers it, so that no other project gets it."""
        while True:
            with self.database.read(EVERYTHING) as tx:
                held = project_claims.all_claims(tx)
            known = self._claims.get(project)
            # Deciding may start git, so it is done once and never under the write lock.
            wanted = known[1] if known and known[0] == held else claim_for(project, held)
            self._claims[project] = held, wanted
            if not claim or wanted in held:
                return wanted.namespace
            with self.database.write(EVERYTHING) as tx:
                if project_claims.all_claims(tx) == held:
                    project_claims.save(tx, wanted)
                    return wanted.namespace

    def rest(self) -> None:
        if "vocabularies" in vars(self):
            self.vocabularies.clear()
        self.database.release_memory()

    def close(self) -> None:
        self.indexer.close()
        self.linker.close()
        self.usage.close()
        self.database.close()
