"""Who may read the archive, and which part of it. Whatever shows an item to a caller starts here."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from memwell.errors import NotFound, NotPermitted
from memwell.operations.core.context import Context
from memwell.storage import project_claims
from memwell.storage.archive import archive_path, lookup, sources
from memwell.storage.archive.database import reading
from memwell.storage.engine import Transaction
from memwell.workspace.projects import Claim, find_project

# It is the same whether or not this machine has an archive.
_NOT_SERVED = "A shared server searches notes only. Search sessions and commits with Memwell on your own machine."
_NO_ARCHIVE = "There is no archive of sessions and commits yet. Run `memwell archive` to build it."


def is_available(context: Context) -> bool:
    return context.caller.is_local_user and archive_path(context.settings.home).is_file()


class Visible:
    """A snapshot of the archive, with its projects as the notes name them."""

    def __init__(self, context: Context, tx: Transaction, namespace: str | None) -> None:
        self.tx, self._context = tx, context
        self._places = {key: (path, origin) for key, path, origin in lookup.all_projects(tx)}
        project = context.workspace.project
        self.here = sources.keys_of(tx, project) if project else ()
        held = context.view.namespaces
        if namespace:
            held = (namespace,) if held is None or namespace in held else ()
        # The keys of the projects that may be shown. None allows all.
        self.projects = None if held is None else tuple(key for key in self._places if self.namespace_of(key) in held)

    def namespace_of(self, key: int) -> str | None:
        """The namespace of a project's notes, as far as can be told without starting git. None outside any project."""
        context, (path, origin) = self._context, self._places[key]
        if key in self.here:
            return context.project_namespace()
        if not path:
            return None
        found = find_project(Path(path), context.settings.home, context.settings.projects)
        project = found if found and found.path == path else None
        if project and project.namespace:
            return project.namespace
        own = [claim for claim in self._claims if claim.path == path]
        if claims := own or [claim for claim in self._claims if origin and claim.origin == origin]:
            return claims[0].namespace
        name = project.name if project else Path(path).name
        # Two folders may have one name, and neither may pass for the other.
        is_taken = name == context.project_namespace() or any(claim.namespace == name for claim in self._claims)
        return path if is_taken else name

    def label(self, key: int) -> str | None:
        """The namespace, unless it is the caller's own project."""
        return None if key in self.here else self.namespace_of(key)

    @cached_property
    def _claims(self) -> list[Claim]:
        with self._context.snapshot() as tx:
            return list(project_claims.all_claims(tx))


@contextmanager
def visible(context: Context, namespace: str | None = None) -> Iterator[Visible]:
    if not context.caller.is_local_user:
        raise NotPermitted(_NOT_SERVED)
    with reading(context.settings.home) as tx:
        if tx is None:
            raise NotFound(_NO_ARCHIVE)
        yield Visible(context, tx, namespace)
