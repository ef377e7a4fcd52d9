"""Reading the transcripts of every agent into the archive."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from time import time_ns

from memwell import __version__, clients
from memwell.archive.bookmarks import Bookmark, bookmarks_of, sample_of, with_bookmark
from memwell.archive.choices import Choices
from memwell.archive.exchanges import LONGEST_EXCHANGE, Piece, cleaned, grouped, id_from, length_of, pieces_of
from memwell.archive.fixes import record_fixes
from memwell.archive.report import Progress, Report
from memwell.archive.workplaces import Workplace, workplace_of
from memwell.clients.core.installation import Places
from memwell.clients.core.transcripts import Reading, Transcript, Turn
from memwell.errors import StorageError
from memwell.storage.archive import items, sources
from memwell.storage.archive.database import Archive, fact, set_fact
from memwell.storage.archive.records import Item, Source, Step
from memwell.storage.engine import Transaction
from memwell.text.unicode import replace_lone_surrogates
from memwell.workspace.projects import ProjectEntry

# One transaction takes in about this much text.
_BATCH_CHARACTERS = 400_000
# The transcripts that gave nothing. They are tried again when they change, or Memwell or the exclusions do.
_PASSED_OVER = "transcripts_passed_over"
_MOST_WARNINGS = 10
_DAY_MILLISECONDS = 86_400_000


def index_sessions(
    archive: Archive,
    places: Places,
    choices: Choices,
    report: Report,
    progress: Progress,
    *,
    projects: Sequence[ProjectEntry] = (),
) -> None:
    """Read what is new, beginning with the newest session. Progress is in bytes."""
    with archive.read() as tx:
        known = {(source.agent, source.name): source for source in sources.all_sources(tx, "session")}
        were_passed = set(json.loads(fact(tx, _PASSED_OVER) or "[]"))
    listed = [one for one in _transcripts(places, report) if one.session not in choices.sessions]
    copies = Counter(map(_session_of, listed))
    version_of = partial(id_from, __version__, choices.excluded)
    passed = were_passed.intersection(map(version_of, listed)) if were_passed else set()
    changed = [one for one in listed if not _is_read(one, known) and version_of(one) not in passed]
    workplace = cache(partial(workplace_of, home=places.home, entries=projects))
    done, total = 0, sum(map(_weight_of, changed))
    grown = set()
    for transcript in changed:
        session = _session_of(transcript)
        reader = _Reader(archive, transcript, known.get(session), workplace, choices, report)
        try:
            for position in reader.read(has_copies=copies[session] > 1):
                progress(done + min(position, transcript.size), total)
            if reader.is_left_out or reader.source is None:
                passed.add(version_of(transcript))
        except _Unreadable as error:
            _warn(report, f"The transcript {transcript.path} cannot be read. ({error})")
        if reader.source:
            known[session] = reader.source
        if reader.has_added and session not in grown:
            grown.add(session)
            report.sessions[transcript.client] += 1
        done += _weight_of(transcript)
        progress(done, total)
    if passed != were_passed:
        with archive.write() as tx:
            set_fact(tx, _PASSED_OVER, json.dumps(sorted(passed)))


def _transcripts(places: Places, report: Report) -> list[Transcript]:
    found: list[Transcript] = []
    for client in clients.known().values():
        try:
            found += client.transcripts(places)
        except (OSError, StorageError) as error:
            _warn(report, f"The transcripts of {client.title} cannot be listed. ({error})")
    return sorted(found, key=lambda transcript: -transcript.modified)


def _session_of(transcript: Transcript) -> tuple[str, str]:
    return transcript.client, replace_lone_surrogates(transcript.session)


def _weight_of(transcript: Transcript) -> int:
    return transcript.size or 1


def _is_read(transcript: Transcript, known: dict[tuple[str, str], Source]) -> bool:
    bookmark = bookmarks_of(known.get(_session_of(transcript))).get(str(transcript.path))
    return bookmark is not None and bookmark.is_at_end_of(transcript)


def _warn(report: Report, sentence: str) -> None:
    report.irregular["unreadable"] += 1
    if report.irregular["unreadable"] <= _MOST_WARNINGS:
        report.warnings.append(replace_lone_surrogates(sentence))


class _Unreadable(Exception):
    """One transcript cannot be read, which does not stop the others."""


class _Reader:
    """Takes what is new in one transcript into the archive."""

    def __init__(
        self,
        archive: Archive,
        transcript: Transcript,
        source: Source | None,
        workplace: Callable[[str], Workplace],
        choices: Choices,
        report: Report,
    ) -> None:
        self._archive, self._transcript, self._workplace = archive, transcript, workplace
        self._choices, self._report = choices, report
        self._reading = Reading()
        # The steps that the archive has already, if the transcript is read again from its beginning.
        self._held: Counter[Step] | None = None
        self.source = source
        self.has_added = self.is_left_out = False

    def read(self, *, has_copies: bool) -> Iterator[int]:
        """Gives the position after each transaction."""
        transcript, reading = self._transcript, self._reading
        try:
            bookmark = self._start(has_copies=has_copies)
        except OSError as error:
            raise _Unreadable(error.strerror) from error
        for turns, is_last in self._batches(bookmark.position):
            folder = bookmark.folder or reading.folder
            workplace = self._workplace(replace_lone_surrogates(folder))
            if workplace.is_left_out(transcript, self._choices):
                self.is_left_out = True
                return
            pieces = list(self._pieces(turns, workplace))
            if not all(piece.is_timed for piece in pieces):
                bookmark = bookmark._replace(lacks_times=True)
            exchanges, last = grouped(pieces, bookmark.last, " ".join(_session_of(transcript)))
            position = turns[-1].position if turns else bookmark.position
            modified = transcript.modified if is_last else None
            bookmark = bookmark._replace(position=position, modified=modified, folder=folder, last=last)
            new = [(id, steps) for id, group in exchanges if (steps := self._new_steps(id, group, workplace))]
            if new or self.source:
                self._store(new, workplace, bookmark)
            yield position
        if not reading.is_understood and not (reading.long_lines or (reading.is_cut and reading.broken == 1)):
            self._report.irregular["foreign"] += 1
        else:
            damaged = reading.broken - reading.long_lines - reading.is_cut
            causes = {"cut": reading.is_cut, "long line": reading.long_lines, "damaged": damaged}
            self._report.irregular.update(cause for cause, count in causes.items() if count > 0)

    def _start(self, *, has_copies: bool) -> Bookmark:
        transcript, irregular = self._transcript, self._report.irregular
        fresh = Bookmark(size=transcript.size, sample=sample_of(transcript, transcript.size))
        if self.source is None:
            return fresh
        earlier = bookmarks_of(self.source).get(str(transcript.path))
        if earlier is None:
            irregular.update(["duplicate"] * has_copies)
        elif transcript.size < earlier.size or sample_of(transcript, earlier.size) != earlier.sample:
            irregular["rewritten"] += 1
        else:
            is_unfinished = earlier.modified is None
            has_grown = transcript.size > earlier.size or not transcript.size
            irregular.update(["growing"] * (has_grown and not is_unfinished))
            # A last line that only lacked its line break has been read, and would now come again.
            is_aligned = not (has_grown and earlier.sample.ends_mid_line)
            if (has_grown or is_unfinished) and is_aligned and not has_copies:
                return earlier._replace(size=fresh.size, sample=fresh.sample)
        with self._archive.read() as tx:
            steps = items.steps_of(tx, self.source)
        self._held = Counter(steps) + Counter(map(_without_time, steps))
        return fresh

    def _batches(self, after: int) -> Iterator[tuple[list[Turn], bool]]:
        """Each with whether it is the last. The turns of one position stay together."""
        batch: list[Turn] = []
        length = 0
        try:
            for turn in clients.named(self._transcript.client).read(self._transcript, self._reading, after):
                if length > _BATCH_CHARACTERS and turn.position > batch[-1].position:
                    yield batch, False
                    batch, length = [], 0
                batch.append(turn)
                length += len(turn.text) + len(turn.output) + sum(map(len, turn.paths))
        except Exception as error:
            # Another program wrote this file, so it may break a reader in any way.
            yield batch, False
            raise _Unreadable(getattr(error, "strerror", None) or repr(error)[:200]) from error
        yield batch, True

    def _pieces(self, turns: Sequence[Turn], workplace: Workplace) -> Iterator[Piece]:
        """A turn without a likely time gets that of its neighbour, or else the time when its file last changed."""
        modified = self._transcript.modified
        latest = max(modified, time_ns() // 1_000_000) + _DAY_MILLISECONDS
        times = [turn.time if turn.time and 0 < turn.time < latest else None for turn in turns]
        time = next(filter(None, times), modified)
        for turn, own in zip(turns, times, strict=True):
            time = own or time
            yield from pieces_of(turn, time, workplace.relative, self._report)

    def _new_steps(self, id: str, pieces: Iterable[Piece], workplace: Workplace) -> tuple[Step, ...]:
        choices = self._choices
        steps = (piece.step for piece in pieces if not self._is_held(piece))
        kept = tuple(step for step in steps if not (choices.spans and workplace.has_forgotten(step.time, choices)))
        return () if id in choices.items else kept

    def _is_held(self, piece: Piece) -> bool:
        """Each stored step answers for one in the transcript, so a command that was run twice is there twice."""
        step = piece.step if piece.is_timed else _without_time(piece.step)
        if not self._held or self._held[step] <= 0:
            return False
        self._held[step] -= 1
        return True

    def _store(self, new: list[tuple[str, tuple[Step, ...]]], workplace: Workplace, bookmark: Bookmark) -> None:
        with self._archive.write() as tx:
            project = sources.add_project(tx, workplace.project)
            source = sources.add(tx, "session", *_session_of(self._transcript), project)
            if workplace.project and source.project != project and not sources.has_project(tx, source):
                source = sources.move(tx, source, project)
            added = items.append(tx, source, self._items(tx, source, new))
            record_fixes(tx, source, added)
            # A second reading that is killed starts again, since it must count the steps from the beginning.
            if self._held is None or bookmark.modified is not None:
                source = with_bookmark(source, self._transcript, bookmark)
            source = source._replace(branch=cleaned(self._reading.branch, self._report)[:200] or source.branch)
            sources.save(tx, source)
        self.source = source
        self.has_added |= bool(added)

    def _items(self, tx: Transaction, source: Source, new: list[tuple[str, tuple[Step, ...]]]) -> list[Item]:
        """An exchange that has gone on takes the place of its stored beginning."""
        last = items.last_of(tx, source)
        position = last.item.position + 1 if last else 0
        if last and new and new[0][0] == last.item.id:
            joined = last.item.steps + new[0][1]
            if length_of(joined) <= LONGEST_EXCHANGE:
                items.remove(tx, [last.key])
                new, position = [(last.item.id, joined), *new[1:]], last.item.position
        taken = items.ids_of(tx, source) if new else set()
        made = []
        for number, (wanted, steps) in enumerate(new, position):
            id = wanted if wanted not in taken else id_from(wanted, number)
            taken.add(id)
            files = tuple(dict.fromkeys(path for step in steps for path in step.paths))
            made.append(Item(id, "session", steps[0].time, steps, files, number))
        return [item for item in made if item.id not in self._choices.items]


def _without_time(step: Step) -> Step:
    return step._replace(time=-1)
