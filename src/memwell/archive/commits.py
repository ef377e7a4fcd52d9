"""Keeping the archive in step with a repository's commits."""

import json
import re
import time
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, TypeVar

from memwell.archive import git_log
from memwell.archive.choices import Choices
from memwell.archive.git_log import Commit, GitError
from memwell.archive.report import Progress, Report
from memwell.storage.archive import commits, items, sources
from memwell.storage.archive.database import Archive
from memwell.storage.archive.records import Item, Source, Step
from memwell.text.sanitize import sanitize
from memwell.trust.redaction import scrub
from memwell.workspace.projects import Project, Repository, find_repository

T = TypeVar("T")

_BATCH = 250
_LONGEST_MESSAGE = 8_000
_LONGEST_AUTHOR = 200
# What git writes by itself for a merge: one line, and perhaps the files that had conflicts.
_BARE_MERGE = re.compile(r"Merge .*(\n+(#.*|Conflicts:|\t.*))*")


class _State(NamedTuple):
    """What the repository looked like when it was read."""

    # Empty while a run is under way, so that the one after a kill compares the whole history.
    tips: list[str]
    # The commits at which a shallow clone ends.
    cut: list[str]
    excluded: list[str]


def index_commits(archive: Archive, project: Project, choices: Choices, report: Report, progress: Progress) -> None:
    """Add the commits that are new, and remove those that no branch leads to any more."""
    if choices.excludes(project.path) or choices.excludes(str(project.root)):
        return
    repository = find_repository(project.root, archive.home)
    if repository is None:
        report.warnings.append(f"{project.root} is not in a git repository, so it has no commits to read.")
        return
    try:
        _Reader(archive, project, repository, choices, report).run(progress)
    except GitError as error:
        report.warnings.append(f"The commits of {project.root} could not be read, because {_cleaned(str(error))[0]}")


class _Reader:
    def __init__(
        self, archive: Archive, project: Project, repository: Repository, choices: Choices, report: Report
    ) -> None:
        self.archive, self.project, self.choices, self.report = archive, project, choices, report
        self.is_one_folder = project.root != repository.root
        self.cut = _shallow_ends(repository)
        inner = (Path(folder) for folder in choices.excluded if Path(folder).is_relative_to(project.path))
        self.excluded = tuple(sorted(f"{folder.relative_to(project.path).as_posix()}/" for folder in inner))

    def run(self, progress: Progress) -> None:
        root = self.project.root
        now = _State(git_log.tips(root), sorted(self.cut), list(self.excluded))
        if not now.tips:
            self._warn(f"The repository {root} has no commits yet.")
        if now.cut:
            self._warn(f"{root} is a shallow clone, so its history is cut. `git fetch --unshallow` gets the rest.")
        with self.archive.read() as tx:
            source = next((one for one in sources.all_sources(tx, "commit") if one.name == self.project.path), None)
        before = _State(*json.loads(source.state)) if source and source.state else _State([], [], [])
        if now.tips and now == before:
            return
        if source is None:
            if not now.tips:
                return
            with self.archive.write() as tx:
                source = sources.add(tx, "commit", "", self.project.path, sources.add_project(tx, self.project))
        new, gone = self._differences(source, before, now)
        self._save(source, before._replace(tips=[]))
        for keys in _batches(gone):
            with self.archive.write() as tx:
                items.remove(tx, keys)
        self._save(source, now._replace(tips=[]))
        done = 0
        for hashes in _batches(new):
            self._add(source, self._read(hashes))
            done += len(hashes)
            progress(done, len(new))
        self._save(source, now)

    def _differences(self, source: Source, before: _State, now: _State) -> tuple[list[str], list[int]]:
        """The hashes to read, oldest first, and the keys of the items to remove."""
        root = self.project.root
        is_alike = bool(before.tips) and before._replace(tips=now.tips) == now
        if is_alike and git_log.has_only_grown(root, before.tips, now.tips):
            return git_log.history(root, now.tips, since=before.tips, only_this_folder=self.is_one_folder), []
        history = git_log.history(root, now.tips, since=(), only_this_folder=self.is_one_folder)
        with self.archive.read() as tx:
            known = {id.removeprefix("commit:"): key for id, key in commits.keys_by_id(tx, source).items()}
        # Where a clone has been deepened, its old ends are read again, now with their files.
        kept = (known.keys() & history) - (set(before.cut) - self.cut)
        if before.excluded != now.excluded:
            kept = set()
        return [hash for hash in history if hash not in kept], [key for hash, key in known.items() if hash not in kept]

    def _read(self, hashes: Sequence[str]) -> list[Commit]:
        root = self.project.root
        try:
            return list(git_log.with_files(root, hashes))
        except GitError:
            if self.excluded:
                # Without its files, a commit in an excluded folder cannot be told from the others.
                raise
            read = list(git_log.without_files(root, hashes))
        self._warn(f"Some commits of {root} are archived without their files, because this clone lacks their contents.")
        return read

    def _add(self, source: Source, read: Sequence[Commit]) -> None:
        made = [(commit, *found) for commit in read if (found := self._item(commit))]
        with self.archive.write() as tx:
            for commit, item, secrets in made:
                # A commit that was rebased or picked may still be on another branch, under its old hash.
                if commit.committed != commit.authored and commits.has_copy(tx, source, item):
                    continue
                if items.append(tx, source, [item]):
                    self.report.commits += 1
                    self.report.redacted += secrets

    def _item(self, commit: Commit) -> tuple[Item, int] | None:
        """The commit as it is archived, and the number of its secrets. None if it is left out."""
        id = f"commit:{commit.hash}"
        # The author's date is the one that git shows, and a rebase keeps it. One that is too late is a wrong clock's.
        at = min(commit.authored, commit.committed, int(time.time())) * 1000
        if id in self.choices.items or self.choices.has_forgotten(self.project.path, at):
            return None
        if commit.is_merge and _BARE_MERGE.fullmatch(commit.message):
            return None
        paths = [path for path in commit.files if not path.startswith(self.excluded)]
        if commit.hash in self.cut:
            # It seems to add every file, so it is not known which folders it has changed.
            if self.is_one_folder or self.excluded:
                return None
            paths = []
        elif commit.files and not paths:
            return None
        message, secrets = _cleaned(commit.message)
        if len(message) > _LONGEST_MESSAGE:
            message = message[:_LONGEST_MESSAGE] + "…"
        files = tuple(dict.fromkeys(map(_cleaned_name, paths)))
        author = _cleaned_name(commit.author)[:_LONGEST_AUTHOR]
        return Item(id, "commit", at, (Step("commit", message, at),), files, author=author), secrets

    def _save(self, source: Source, state: _State) -> None:
        with self.archive.write() as tx:
            sources.add_project(tx, self.project)
            sources.save(tx, source._replace(state=json.dumps(state)))

    def _warn(self, sentence: str) -> None:
        if sentence not in self.report.warnings:
            self.report.warnings.append(sentence)


def _shallow_ends(repository: Repository) -> set[str]:
    try:
        return set(repository.config_file.with_name("shallow").read_text(encoding="ascii", errors="replace").split())
    except FileNotFoundError:
        return set()


def _cleaned(text: str) -> tuple[str, int]:
    clean, kinds = scrub(sanitize(text))
    return clean, len(kinds)


@lru_cache(maxsize=8_192)
def _cleaned_name(name: str) -> str:
    return " ".join(_cleaned(name)[0].splitlines())


def _batches(values: Sequence[T]) -> Iterator[Sequence[T]]:
    return (values[start : start + _BATCH] for start in range(0, len(values), _BATCH))
