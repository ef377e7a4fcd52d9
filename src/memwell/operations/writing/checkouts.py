"""The folder in which a memory's project lies, even if the caller works somewhere else."""

from pathlib import Path

from memwell.operations.core.context import Context
from memwell.records import EVERYTHING
from memwell.storage import project_claims
from memwell.workspace.code import Checkout
from memwell.workspace.projects import find_project


def own_namespace(context: Context) -> str | None:
    settings = context.settings
    if not context.workspace.project:
        return None
    return settings.pin or settings.default_namespace or context.project_namespace()


class Checkouts:
    """Each is looked for once."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._found: dict[str, Checkout | None] = {}

    def of(self, namespace: str) -> Checkout | None:
        if namespace not in self._found:
            self._found[namespace] = self._at_hand(namespace) or self._claimed(namespace)
        return self._found[namespace]

    def _at_hand(self, namespace: str) -> Checkout | None:
        context, project = self._context, self._context.workspace.project
        if project and own_namespace(context) == namespace:
            return Checkout(project, namespace, context.settings.home, context.workspace.head)
        return None

    def _claimed(self, namespace: str) -> Checkout | None:
        """The folder in which the store saw the project. Only the store's owner may learn about its files."""
        context, settings = self._context, self._context.settings
        if context.view != EVERYTHING or context.workspace.checkout:
            return None
        with context.snapshot() as tx:
            folders = [Path(claim.path) for claim in project_claims.all_claims(tx) if claim.namespace == namespace]
        for folder in filter(Path.is_dir, folders):
            if project := find_project(folder, settings.home, settings.projects):
                return Checkout.of(project, namespace, settings.home)
        return None
