"""Bringing the archive up to date. Both operations need its file to be there."""

from pathlib import Path

from typing_extensions import TypedDict

from memwell.archive.indexer import Run
from memwell.clients.core.installation import Places
from memwell.errors import ModelError, StorageError
from memwell.inference import models
from memwell.inference.files import DEFAULT_EMBEDDER
from memwell.operations.core.context import Context
from memwell.operations.core.registry import Effect, local_operation
from memwell.storage.archive import vectors
from memwell.storage.archive.database import reading
from memwell.workspace.projects import find_repository


class Indexed(TypedDict):
    # The repository whose commits were read.
    repository: str | None


class Embedded(TypedDict):
    # Why the vectors could not be made.
    problem: str | None


@local_operation("index_archive", Effect.WRITE, command="archive", manages_store=True)
def index_keywords(context: Context, *, run: Run, places: Places) -> Indexed:
    project = context.given_workspace.project
    run.read_sessions(places, context.settings.projects)
    if not (project and find_repository(project.root, places.home.resolve())):
        return {"repository": None}
    run.read_commits(project)
    return {"repository": project.path}


@local_operation("embed_archive", Effect.WRITE, command="archive", manages_store=True)
def embed(context: Context, *, run: Run, keep_model: bool = False) -> Embedded:
    """With `keep_model`, a project whose notes have another model does not make the whole archive switch to it."""
    with reading(run.home) as tx:
        if tx is None:
            return {"problem": None}
        (held, _), waiting = vectors.space(tx), vectors.count_waiting(tx)
    try:
        if waiting or (held and not keep_model):
            name = held if held and keep_model else _model_of_notes(context, held)
            if waiting or name != held:
                embedder = models.embedder(name, context.settings.ollama_host).get(wait_for_download=True)
                run.embed(embedder, keep_model=keep_model)
    except ModelError as error:
        return {"problem": str(error)}
    return {"problem": None}


def _model_of_notes(context: Context, held: str | None) -> str:
    """A server embeds a query once for the notes and the archive, so both must have the same model."""
    settings = context.settings
    try:
        if not isinstance(database := settings.database, Path) or database.exists():
            return context.store.indexer.slot()[0].name
    except StorageError as error:
        raise ModelError(f"The notes' database, which names the model, could not be opened. {error}") from error
    return settings.model or held or DEFAULT_EMBEDDER
