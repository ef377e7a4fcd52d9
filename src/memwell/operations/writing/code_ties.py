"""Tying memories to files and commands."""

from collections.abc import Callable, Collection, Iterable
from typing import Annotated, Any

from pydantic import Field

from memwell.errors import InvalidInput
from memwell.operations.core.context import Context
from memwell.operations.core.parameters import FilledName, Name, doc
from memwell.records import Memory, View
from memwell.text.code_names import names_in
from memwell.text.cues import fitted
from memwell.workspace import code

Files = Annotated[list[FilledName], Field(max_length=100), doc("Project paths or globs; shown when one is touched")]
Trigger = Annotated[Name, doc("Command pattern, such as git push*")]
Hold = Annotated[bool, doc("Deny the first matching edit or command, so this is read first")]


def relative(context: Context, files: Iterable[str]) -> tuple[str, ...]:
    paths = {file: code.within(context.workspace.at(file).root, file) for file in files}
    if outside := [file for file, path in paths.items() if path is None]:
        raise InvalidInput(f"`files`: {outside[0]} is not within the project. Give paths from its root.")
    return tuple(dict.fromkeys(filter(None, paths.values())))


def with_code_state(context: Context, memory: Memory, *, finds_paths: bool = True) -> Memory:
    """`memory` with the files that its text names, and with the present state of the project if it belongs there."""
    project, namespace = context.workspace.project, _own_namespace(context)
    if project and namespace is not None and memory.namespace in (namespace, ""):
        if finds_paths and memory.namespace:
            memory = memory._replace(
                files=tuple(dict.fromkeys([*memory.files, *code.files_named(project.root, memory.content)]))
            )
        # What holds everywhere has no branch, unless it is about files.
        checkout = code.Checkout(project, namespace, context.settings.home, context.workspace.head)
        since = (memory.code or {}).get("commit", "")
        stamp = checkout.stamp(memory.files, _names(memory), since) if memory.namespace or memory.files else None
        memory = memory._replace(code=stamp)
    return memory


def _names(memory: Memory) -> dict[str, bool]:
    file_names = frozenset(file.rpartition("/")[2] for file in memory.files)
    return names_in(f"{memory.title or ''}\n{memory.content}", file_names) if memory.files else {}


def inherited(heir: Memory, outdated: Iterable[Memory], stated: Collection[str]) -> dict[str, Any]:
    """The ties that `heir` takes over, so that a correction is shown wherever what it corrects was.

    Those that the call has `stated` stay as they are, and none is carried into another namespace.
    """
    kin = [heir, *(old for old in outdated if old.is_live and old.namespace == heir.namespace)]
    ties = {
        "files": tuple(dict.fromkeys(file for memory in kin for file in memory.files)),
        "trigger": next((memory.trigger for memory in kin if memory.trigger), None),
        "hold": any(memory.hold for memory in kin),
        # Cues tell of the note that they were written for, so they never pass to one that more people can read.
        "recall_when": heir.recall_when
        or fitted(
            cue for old in kin if old.access_level in View(ceiling=heir.access_level).levels for cue in old.recall_when
        ),
    }
    return {name: value for name, value in ties.items() if name not in stated and value != getattr(heir, name)}


def warn_of_idle_hold(context: Context, memory: Memory) -> None:
    if memory.hold and not (memory.files or memory.trigger):
        context.warn("`hold` has no effect without `files` or `trigger`.")


def without_hold_if_changed(old: Memory, new: Memory) -> Memory:
    """For text from outside. Only what was stored directly may hold an agent back."""
    is_same = all(getattr(old, name) == getattr(new, name) for name in ("title", "content", "files", "trigger"))
    return new._replace(hold=old.hold and is_same)


def _own_namespace(context: Context) -> str | None:
    settings = context.settings
    return (
        (settings.pin or settings.default_namespace or context.project_namespace())
        if context.workspace.project
        else None
    )


def code_labeller(context: Context) -> Callable[[Memory], code.CodeLabels]:
    """A function that tells how the code has moved since a memory was written. It reads git's files once."""
    checkouts: list[code.Checkout] = []

    def labels(memory: Memory) -> code.CodeLabels:
        if not (memory.code and context.workspace.project):
            return {}
        if not checkouts:
            project, namespace = context.workspace.project, _own_namespace(context) or ""
            checkouts.append(code.Checkout(project, namespace, context.settings.home, context.workspace.head))
        return checkouts[0].labels(memory)

    return labels
