"""Checks of the archive of past sessions and commits."""

from collections.abc import Iterator
from pathlib import Path

from memwell.agents.doctor.results import CheckResult, fault, utc_time
from memwell.archive import last_run
from memwell.archive.choices import read_choices
from memwell.errors import MemwellError
from memwell.storage.archive import archive_path, upkeep


def check_archive(home: Path) -> Iterator[CheckResult]:
    path = archive_path(home)
    if not path.is_file():
        detail = "There is no archive, so past sessions and commits cannot be searched."
        yield CheckResult("archive", "hint", detail, "Run `memwell archive` if you want one.")
        return
    try:
        read_choices(home)
        damage = upkeep.damage(home)
    except MemwellError as error:
        yield fault("archive", error)
        return
    last = last_run.read(home)
    if damage:
        detail = f"{path} is damaged ({damage}). Your notes are not affected."
        yield CheckResult("archive", "fault", detail, "Run `memwell archive --rebuild`.")
    elif last and last.problem:
        detail = f"The run of {utc_time(last.time)} did not finish: {last.problem}"
        yield CheckResult("archive", "warning", detail, "Run `memwell archive` to try again.")
    else:
        yield CheckResult("archive", "ok", f"{path}, last updated at {utc_time(last.time)}" if last else str(path))
