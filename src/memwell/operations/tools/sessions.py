"""What an agent keeps about its own sessions. These memories are found by name, and are not checked for duplicates."""

from typing import Annotated, Any, Literal, NotRequired

from pydantic import Field

from memwell.errors import InvalidInput
from memwell.operations.core.context import Context
from memwell.operations.core.parameters import MAX_CONTENT, Content, FilledName, Line, Metadata, Name, doc
from memwell.operations.core.registry import Effect, operation
from memwell.operations.core.results import Reply, compact_json, memory_record
from memwell.operations.writing import changing
from memwell.operations.writing.drafts import draft
from memwell.operations.writing.secrets import without_secrets
from memwell.records import Filter, Memory, Scope
from memwell.storage import memories, writes
from memwell.storage.session_start import NO_BRANCH, for_branch, saved_state

Lines = Annotated[list[Line], Field(max_length=1_000)]


class SessionNote(Reply):
    memory_id: str
    created: bool
    appended: bool


@operation("memory_session_note", Effect.WRITE, tool_set="full")
def note(
    context: Context,
    *,
    session_id: FilledName,
    text: Content,
    title: Annotated[Line, doc("Counts on the first call only")] | None = None,
    scope: Scope | None = None,
    namespace: Name | None = None,
) -> SessionNote:
    """Add to the running log of a session. All notes with one session_id go into one memory."""
    session_id, text, title = without_secrets(context, (session_id, text, title))
    source = f"session:{session_id}"
    new = draft(
        context, text, scope, namespace, title=title or f"Session {session_id}", source=source, document_type="session"
    )
    wanted = Filter(namespaces=(new.namespace,), document_type="session", top_level=True)
    with context.snapshot() as tx:
        old = memories.with_source(tx, source, wanted)
    prepared = changing.prepare(context, old, _extended(old, text)) if old else context.prepare([new])[0]
    with context.write() as tx:
        old = memories.with_source(tx, source, wanted)
        if old:
            memory = changing.edit(context, tx, old, _extended(old, text), seen=None, prepared=prepared)
        else:
            memory = writes.insert(tx, new, prepared)
    return {"memory_id": memory.id, "created": old is None, "appended": old is not None}


def _extended(memory: Memory, text: str) -> dict[str, str]:
    content = f"{memory.content}\n\n{text}"
    if len(content) > MAX_CONTENT:
        raise InvalidInput(f"A session's note holds at most {MAX_CONTENT} characters. Go on under another session_id.")
    return {"content": content}


class SavedState(Reply):
    action: Literal["save"]
    saved: bool
    session_key: str
    memory_id: str
    version: int
    unchanged: NotRequired[bool]


class ResumedState(Reply):
    action: Literal["resume"]
    found: bool
    session_key: str
    memory_id: NotRequired[str]
    version: NotRequired[int]
    state: NotRequired[dict[str, Any]]
    content: NotRequired[str]


@operation("memory_session_state", Effect.WRITE, tool_set="core")
def state(
    context: Context,
    action: Literal["save", "resume"] = "resume",
    *,
    session_key: Annotated[Name, doc("Default: the branch")] | None = None,
    summary: Annotated[str, Field(max_length=100_000)] | None = None,
    next_steps: Lines | None = None,
    open_questions: Lines | None = None,
    files_touched: Lines | None = None,
    branch: Name | None = None,
    extra: Metadata | None = None,
    scope: Scope | None = None,
    namespace: Name | None = None,
) -> SavedState | ResumedState:
    """Save where you are before you stop, or resume from there. A save replaces the whole state under its key."""
    is_named = bool(session_key or branch)
    if not is_named and context.workspace.is_in_project:
        branch = without_secrets(context, context.workspace.branch)
    given = {
        "session_key": session_key or branch or NO_BRANCH,
        "summary": summary,
        "next_steps": next_steps,
        "open_questions": open_questions,
        "files_touched": files_touched,
        "branch": branch,
    }
    given = without_secrets(context, {name: value for name, value in given.items() if value is not None})
    key = str(given["session_key"])
    if action == "save":
        taken = {*given, "_vault"}
        extras = {name: value for name, value in without_secrets(context, extra or {}).items() if name not in taken}
        return _save(context, given | extras, scope, namespace)
    if any((summary, next_steps, open_questions, files_touched, extra)):
        context.warn('Nothing was saved. To save this state, call again with action "save".')
    # Earlier releases saw no project in a folder without a repository, and saved its state as a global one.
    may_be_global = not (scope or namespace) and context.workspace.project and context.workspace.head == (None, None)
    scope, namespace = context.place(scope, namespace, claim=False)
    with context.snapshot() as tx:
        if is_named:
            memory = saved_state(tx, key, scope, namespace)
        else:
            key, memory = for_branch(tx, key, scope, namespace)
        if memory is None and may_be_global and (memory := saved_state(tx, key, None, "")):
            context.warn("No state was saved in this project. This one names no project, and may be of other work.")
    if branch and not is_named and key != branch:
        context.warn(f"No state was saved on {branch}. This one names no branch, and may be of other work.")
    if memory is None:
        return {"action": action, "found": False, "session_key": key}
    return {
        "action": action,
        "found": True,
        "session_key": key,
        "memory_id": memory.id,
        "version": memory.version,
        "state": memory_record(memory)["metadata"] or {},
        "content": memory.content,
    }


def _save(context: Context, state: dict[str, Any], scope: Scope | None, namespace: str | None) -> SavedState:
    key, content = state["session_key"], _rendered(state)
    if len(content) > MAX_CONTENT:
        raise InvalidInput(f"The state is longer than {MAX_CONTENT} characters. Shorten it; nothing was saved.")
    fields = {"title": f"Session: {key}", "document_type": "session-state", "metadata": state, "importance_score": 0.7}
    new = draft(context, content, scope, namespace, **fields)
    (prepared,) = context.prepare([new])
    with context.write() as tx:
        old = saved_state(tx, key, *new.partition)
        if old:
            memory = changing.edit(
                context, tx, old, {"content": content, "metadata": state}, seen=None, prepared=prepared
            )
        else:
            memory = writes.insert(tx, new, prepared)
    result: SavedState = {
        "action": "save",
        "saved": True,
        "session_key": key,
        "memory_id": memory.id,
        "version": memory.version,
    }
    if old and old.version == memory.version:
        result["unchanged"] = True
    return result


def _rendered(state: dict[str, Any]) -> str:
    lines = []
    for name, value in state.items():
        label = "Session" if name == "session_key" else name.replace("_", " ").capitalize()
        if not isinstance(value, list):
            lines.append(f"{label}: {_as_text(value)}")
        elif value:
            lines.append(f"{label}:")
            lines.extend(f"- {_as_text(item)}" for item in value)
    return "\n".join(lines)


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else compact_json(value)
