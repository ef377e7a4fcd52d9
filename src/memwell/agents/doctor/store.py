"""Checks of the config, the database and the models."""

from collections.abc import Iterator

from memwell.agents.doctor.results import CheckResult, fault
from memwell.errors import MemwellError, ModelError
from memwell.inference import files as model_files
from memwell.records import Space
from memwell.retrieval.indexer import chosen_model
from memwell.settings import Settings, SettingsSource
from memwell.settings.options import VECTOR_DATABASE
from memwell.storage import checks, index, outside_copies
from memwell.storage.migrations import FORMAT_VERSION


def check_config(settings: Settings) -> Iterator[CheckResult]:
    for problem in settings.problems:
        yield CheckResult(
            "config", "fault", problem, "Correct the file. Servers and hooks read it again by themselves."
        )
    if not settings.problems:
        yield CheckResult("config", "ok", str(settings.config_path or "There is no config file, so the defaults hold."))


def check_store_at_hand(source: SettingsSource) -> Iterator[CheckResult]:
    folder = source.store_at_hand()
    if folder and source.current().db_path.parent != (folder / VECTOR_DATABASE).parent:
        detail = f"{folder / VECTOR_DATABASE} is a store of this project's own. Hooks and commands do not use it."
        fix = (
            "If it is yours, `memwell init --project` accepts it, unless the project's config file names another "
            "database. Do not accept one that came with a repository that you do not trust."
        )
        yield CheckResult("database", "warning", detail, fix)


def check_database_and_models(settings: Settings) -> Iterator[CheckResult]:
    space = Space(0, None, None)
    if "db_path" in settings.unknown_fields:
        yield CheckResult(
            "database", "warning", "It is unknown while the config is broken.", "Correct the config file."
        )
        yield from _check_models(settings, space)
        return
    if settings.team and not (settings.database_url or settings.db_path.exists()):
        yield CheckResult("database", "ok", "The team's notes are on its server, and you have no personal ones here.")
        return
    try:
        with checks.inspect(settings.database) as (name, format, damage, tx, predecessor):
            if predecessor:
                fix = "The first server to start does that; `memwell migrate` does so now."
                detail = f"{settings.database} belongs to {predecessor}, and is still to be taken over."
                yield CheckResult("database", "warning", detail, fix)
            elif not format:
                fix = "The first server to start makes it. If you had one, check storage.db_path in the config."
                yield CheckResult("database", "warning", f"There is none yet at {name}.", fix)
            elif damage:
                fix = "Run `memwell reindex`; if that fails too, `memwell restore` a backup."
                yield CheckResult("database", "fault", f"{name} is damaged ({damage}).", fix)
            elif tx is None:
                detail = f"{name} has format {format}, and the present one is {FORMAT_VERSION}."
                fix = "The first server to start keeps a copy and upgrades it; `memwell migrate` does so now."
                yield CheckResult("database", "warning", detail, fix)
            else:
                detail = f"{name}; {'personal ' if settings.team else ''}memories: {checks.count_memories(tx):,}"
                if kept := outside_copies.kept_by_upgrades(tx, settings.database):
                    detail += f"; a copy from before the upgrade is kept in {', '.join(kept)}"
                yield CheckResult("database", "ok", detail)
                space = index.space(tx)
                yield from _check_indexes(checks.disagreements(tx, settings.database), index.count_waiting(tx))
    except MemwellError as error:
        yield fault("database", error)
    yield from _check_models(settings, space)


def _check_indexes(disagreements: dict[str, int], waiting: int) -> Iterator[CheckResult]:
    if disagreements:
        counts = "; ".join(f"{what}: {count:,}" for what, count in disagreements.items())
        yield CheckResult("indexes", "fault", f"They disagree with the memories ({counts}).", "Run `memwell reindex`.")
    elif waiting:
        fix = "A running server embeds them; `memwell reembed` does so now."
        yield CheckResult("indexes", "warning", f"Memories that wait for their vectors: {waiting:,}.", fix)
    else:
        yield CheckResult("indexes", "ok", "They agree with the memories.")


def _check_models(settings: Settings, space: Space) -> Iterator[CheckResult]:
    names = [settings.reranker_model or model_files.DEFAULT_RERANKER]
    if not settings.nli_disabled:
        names.append(settings.nli_model or model_files.DEFAULT_NLI)
    try:
        names.insert(0, chosen_model(settings, space))
    except ModelError as error:
        yield fault("models", error)
    yield from map(_check_model, names)


def _check_model(name: str) -> CheckResult:
    if name.startswith(model_files.OLLAMA):
        return CheckResult("models", "ok", f"{name} is served by Ollama, which was not asked.")
    if (folder := model_files.find(name)) is None:
        return CheckResult("models", "warning", f"{name} is not downloaded yet.", "Run `memwell download`.")
    try:
        model_files.require_complete(name, folder)
    except ModelError as error:
        return fault("models", error)
    except (OSError, ValueError):
        return CheckResult("models", "fault", f"The files of {name} cannot be read.", "Put them there again.")
    return CheckResult("models", "ok", name)
