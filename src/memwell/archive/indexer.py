"""A run of the indexer: sessions and commits for keyword search first, and then their vectors."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from memwell.archive.choices import read_choices
from memwell.archive.commits import index_commits
from memwell.archive.embedding import embed_waiting
from memwell.archive.report import Progress, Report
from memwell.archive.sessions import index_sessions
from memwell.archive.turns import StepAside, Turn, turn
from memwell.clients.core.installation import Places
from memwell.storage.archive import archive_path, upkeep, vectors
from memwell.storage.archive.database import Archive, ArchiveError
from memwell.workspace.projects import Project, ProjectEntry

if TYPE_CHECKING:
    from memwell.inference.embedder import Embedder

Stage = Literal["sessions", "commits", "vectors"]
# It gives the progress function for a stage, for as long as that lasts.
Watcher = Callable[[Stage], AbstractContextManager[Progress]]


class ArchiveGone(ArchiveError):
    def __init__(self) -> None:
        super().__init__("The archive was deleted meanwhile, so this run stopped. `memwell archive` starts a new one.")


def unwatched(stage: Stage) -> AbstractContextManager[Progress]:
    return nullcontext(lambda done, total: None)


@dataclass
class Run:
    """It adds to an archive that exists, and never creates one: deleting the file is how a user turns it off."""

    home: Path
    watch: Watcher = unwatched
    # A person is waiting, so any other run steps aside.
    in_a_hurry: bool = True
    report: Report = field(default_factory=Report)

    def read_sessions(self, places: Places, projects: Sequence[ProjectEntry]) -> None:
        def read(archive: Archive, progress: Progress) -> None:
            index_sessions(archive, places, read_choices(self.home), self.report, progress, projects=projects)

        self._in_turn("sessions", read)

    def read_commits(self, project: Project) -> None:
        def read(archive: Archive, progress: Progress) -> None:
            index_commits(archive, project, read_choices(self.home), self.report, progress)

        self._in_turn("commits", read)

    def embed(self, embedder: "Embedder", *, keep_model: bool) -> None:
        def add_vectors(archive: Archive, progress: Progress) -> None:
            with archive.read() as tx:
                model, _ = vectors.space(tx)
            # Another run may have changed the model while this one stood aside.
            if not keep_model or model in (None, embedder.name):
                embed_waiting(archive, embedder, self.report, progress)

        self._in_turn("vectors", add_vectors)

    def _in_turn(self, stage: Stage, work: Callable[[Archive, Progress], object]) -> None:
        in_a_hurry = self.in_a_hurry
        with self.watch(stage) as show:
            while True:
                with suppress(StepAside), turn(self.home, in_a_hurry=in_a_hurry) as ours:
                    self._check_file()
                    with Archive(self.home) as archive:
                        upkeep.finish_erasing(archive)
                        work(archive, partial(self._advance, ours, show))
                    return
                # Two runs that were both in a hurry would keep interrupting each other.
                in_a_hurry = False

    def _advance(self, ours: Turn, show: Progress, done: int, total: int) -> None:
        show(done, total)
        self._check_file()
        ours.step_aside_if_asked()

    def _check_file(self) -> None:
        if not archive_path(self.home).is_file():
            raise ArchiveGone


def create(home: Path) -> None:
    # Unreadable choices are refused before anything is made.
    read_choices(home)
    with Archive(home):
        pass


def start_again_if_damaged(home: Path) -> str:
    """Returns what the user is to be told. A sound archive may hold the only copy of a session, so it is kept."""
    with turn(home, in_a_hurry=True):
        if not archive_path(home).is_file():
            return "There was no archive, so a new one was built."
        if not upkeep.damage(home, thorough=True):
            return (
                "The archive is not damaged, so all of it was kept and brought up to date. To read everything anew, "
                f"delete {archive_path(home)}. That loses the sessions whose transcripts are gone."
            )
        upkeep.delete_file(home)
        create(home)
    return (
        "The damaged archive was replaced. Sessions whose transcripts are gone could not be read again, "
        "and the commits of other repositories return when you next work in them."
    )
