"""The detached process that keeps the archive current. It imports the heavy modules once its priority is low."""

from contextlib import closing

from filelock import Timeout

from memwell.agents.archiving import lower_priority, places_of
from memwell.archive import last_run, turns
from memwell.archive.indexer import ArchiveGone, Run
from memwell.errors import MemwellError
from memwell.settings import SettingsSource


def bring_up_to_date(source: SettingsSource) -> None:
    try:
        problem = _index(source)
    except (ArchiveGone, Timeout):
        return
    except Exception as error:  # noqa: BLE001 - nobody sees this process fail, so `doctor` must be told
        problem = str(error) if isinstance(error, MemwellError) else f"{type(error).__name__}: {error}"
    last_run.record(source.home, problem)


def _index(source: SettingsSource) -> str | None:
    """Raises `Timeout` if another background run is at the same work."""
    from memwell.operations.archive import indexing
    from memwell.operations.runtime import Runtime

    home = source.home
    with closing(Runtime(source, is_unattended=True)) as runtime:
        # The first vectors may take an hour. New sessions must not wait for that, so their reading goes first.
        with turns.lock(home, "background-reading").acquire(blocking=False):
            runtime.run(indexing.index_keywords, {"run": Run(home), "places": places_of(source)})
        with turns.lock(home, "background-embedding").acquire(blocking=False):
            return runtime.run(indexing.embed, {"run": Run(home, in_a_hurry=False), "keep_model": True})["problem"]


if __name__ == "__main__":
    lower_priority()
    bring_up_to_date(SettingsSource())
