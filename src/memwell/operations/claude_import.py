"""Importing what Claude Code has kept, each project's share where a server started in that project would look."""

from collections.abc import Callable
from functools import partial

from memwell.importers import claude_code
from memwell.importers.claude_code import Holding
from memwell.importers.report import Progress, Report
from memwell.operations.context import Context
from memwell.operations.importing import Import
from memwell.projects import Project
from memwell.settings import Settings, SettingsSource
from memwell.text.learnings import confidence_of


def import_claude(
    own: SettingsSource,
    db: str | None,
    context_for: Callable[[Settings], Context],
    transcripts: bool,
    overwrite: bool,
    progress: Progress,
) -> Report:
    run = Import(claude_code.FORMAT, overwrite=overwrite)
    held = [one if transcripts else one._replace(transcripts=[]) for one in claude_code.holdings(own)]
    sizes = [len(one.notes) + len(one.transcripts) for one in held]

    def advance(before: int, done: int, _: int) -> None:
        progress(before + done, sum(sizes))

    for number, holding in enumerate(held):
        if not sizes[number]:
            continue
        settings = _settings(own, db, holding)
        if obstacle := _obstacle(own, holding, settings):
            for kind, files in (("memories", holding.notes), ("learnings", holding.transcripts)):
                for file in files:
                    run.fail(kind, str(file), obstacle)
            continue
        context = context_for(settings)
        categories = [one for one in settings.extraction_categories if confidence_of(one) >= settings.extraction_floor]
        place = context.place(None if holding.path else "global", None)
        run.add(context, claude_code.read(holding, categories), place, partial(advance, sum(sizes[:number])))
    report = run.finish()
    if not held:
        report.notes.append(f"Claude Code has kept nothing in {own.claude_folder}.")
    return report


def _settings(own: SettingsSource, db: str | None, holding: Holding) -> Settings:
    path = holding.path or own.home
    flags = {"CLAUDE_PROJECT_DIR": path, "MCP_LOG_LEVEL": "error"}
    settings = SettingsSource(db_path=db, flags=flags).current()
    if settings.project or path.exists():
        return settings
    # A project that is gone keeps a namespace, or else what it taught would be shown in every other.
    return settings._replace(project=Project(path, path.name, None, str(path), None))


def _obstacle(own: SettingsSource, holding: Holding, settings: Settings) -> str | None:
    if holding.name and not holding.path:
        folder = own.claude_folder / "projects" / holding.name / "memory"
        return f"Its project is not known. Run this in the project, or `memwell import {folder} --namespace NAME`."
    # What cannot be read may be the very line that names the project's namespace or database.
    return settings.problems[0] if settings.problems else None
