"""Tying memories to files and commands."""

from collections.abc import Callable, Collection, Iterable
from typing import Annotated, Any

from pydantic import Field, ValidationError

from memwell.errors import InvalidInput
from memwell.operations.core.context import Context
from memwell.operations.core.parameters import FilledName, Name, doc
from memwell.operations.core.remote_checkout import Answer, AskTheClient, Question, names_of_code
from memwell.operations.writing.checkouts import Checkouts, own_namespace
from memwell.records import Memory, View
from memwell.settings.working_dirs import is_own_database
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
    if context.remote_namespace:
        return _with_clients_code_state(context, memory, finds_paths=finds_paths)
    checkout = _checkout_for(context, memory)
    if checkout is None:
        return memory
    # All that a working directory's store holds is about its project, also without a namespace.
    is_of_project = memory.namespace or is_own_database(context.store.file)
    if finds_paths and is_of_project and context.caller.is_local_user:
        named = code.files_named(checkout.project.root, memory.content)
        memory = memory._replace(files=tuple(dict.fromkeys([*memory.files, *named])))
    since = (memory.code or {}).get("commit", "")
    names = names_of_code(memory.title, memory.content, list(memory.files))
    # What holds everywhere has no branch, unless it is about files.
    return memory._replace(
        code=checkout.stamp(memory.files, names, since) if memory.namespace or memory.files else None
    )


def _checkout_for(context: Context, memory: Memory) -> code.Checkout | None:
    """An agent has looked only at the project that it works in. A person at the dashboard works in none."""
    own = own_namespace(context)
    if own is not None and memory.namespace in (own, ""):
        return Checkouts(context).of(own)
    namespace = (memory.code or {}).get("project") or memory.namespace
    is_about_files = memory.files or context.caller.is_at_dashboard
    return Checkouts(context).of(namespace) if own is None and namespace and is_about_files else None


def _with_clients_code_state(context: Context, memory: Memory, *, finds_paths: bool) -> Memory:
    checkout = context.workspace.checkout
    if not checkout or memory.namespace not in (context.remote_namespace, ""):
        return memory
    if not (memory.namespace or memory.files):
        return memory._replace(code=None)
    finds_paths = finds_paths and bool(memory.namespace and code.words_like_paths(memory.content))
    found = Answer()
    if finds_paths or memory.files:
        found = _ask(
            context,
            title=memory.title or "",
            content=memory.content,
            files=memory.files,
            finds_paths=finds_paths,
            since=(memory.code or {}).get("commit", ""),
        )
    branch, commit = context.workspace.head
    state = {"branch": branch, "commit": commit, "checksums": found.checksums}
    state = {name: value for name, value in state.items() if value}
    return memory._replace(
        files=tuple(dict.fromkeys([*memory.files, *found.named])),
        code={"project": context.remote_namespace} | state if state else None,
    )


def _ask(context: Context, **fields: object) -> Answer:
    """What the client finds in its checkout. A call that has begun to write goes on without."""
    checkout = context.workspace.checkout
    if not checkout or checkout.answers is None:
        return Answer()
    try:
        question = Question.model_validate(fields)
    except ValidationError:  # An imported memory may hold ties that no checkout could have made.
        return Answer()
    if question.key in checkout.answers:
        return Answer.model_validate(checkout.answers[question.key])
    if context.has_written:
        return Answer()
    raise AskTheClient(question)


def has_code_moved(context: Context, memory: Memory) -> bool:
    if context.remote_namespace and memory.code:
        return _ask(context, stamp=memory.code).has_moved
    checkout = Checkouts(context).of(memory.code.get("project", "")) if memory.code else None
    return checkout is not None and code.has_moved(checkout.labels(memory))


def confirmed_code(context: Context, memory: Memory) -> dict[str, Any] | None:
    """The memory's `code` once someone has said that it still holds."""
    if not has_code_moved(context, memory):
        return memory.code
    if context.remote_namespace:
        return with_code_state(context, memory, finds_paths=False).code
    stamp = memory.code or {}
    checkout = Checkouts(context).of(stamp["project"])
    names = names_of_code(memory.title, memory.content, list(memory.files))
    return checkout.stamp(memory.files, names, stamp.get("commit", "")) if checkout else memory.code


def inherited(heir: Memory, outdated: Iterable[Memory], stated: Collection[str]) -> dict[str, Any]:
    """The ties that `heir` takes over, so that a correction is shown wherever what it corrects was.

    Those that the call has `stated` stay as they are, and none is carried into another namespace.
    """
    kin = [heir, *(old for old in outdated if old.is_live and old.namespace == heir.namespace)]
    ties = {
        "files": tuple(dict.fromkeys(file for memory in kin for file in memory.files)),
        "trigger": next((memory.trigger for memory in kin if memory.trigger), None),
        "hold": any(memory.hold for memory in kin),
        "is_pinned": any(memory.is_pinned for memory in kin),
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


def code_labeller(context: Context) -> Callable[[Memory], code.CodeLabels]:
    """A function that tells how the code has moved since a memory was written. It reads git's files once."""
    checkouts: list[code.Checkout] = []

    def labels(memory: Memory) -> code.CodeLabels:
        if memory.code and context.workspace.checkout and memory.code.get("project") == context.remote_namespace:
            context.workspace.checkout.stamps[memory.id] = memory.code
        if not (memory.code and context.workspace.project):
            return {}
        if not checkouts:
            project, namespace = context.workspace.project, own_namespace(context) or ""
            checkouts.append(code.Checkout(project, namespace, context.settings.home, context.workspace.head))
        return checkouts[0].labels(memory)

    return labels
