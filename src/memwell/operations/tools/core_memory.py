"""Core memory: a short text that is shown at the start of every session."""

from typing import Annotated, Literal, NotRequired

from pydantic import Field

from memwell.operations.core.context import Context
from memwell.operations.core.parameters import Content, LongText, Name, doc
from memwell.operations.core.registry import Effect, operation
from memwell.operations.core.results import Reply
from memwell.operations.writing.secrets import without_secrets
from memwell.records import Scope
from memwell.storage import core_memory
from memwell.storage.core_memory import Block
from memwell.storage.engine import Transaction

Namespace = Annotated[Name, doc("Default: none; with scope project, this project's")]


class CoreMemory(Reply):
    scope: Scope
    namespace: str
    content: str
    char_limit: int
    used: int


class CoreMemoryEdit(Reply):
    ok: bool
    error: NotRequired[Literal["not_found", "core_memory_full"]]
    content: NotRequired[str]
    used: NotRequired[int]
    char_limit: NotRequired[int]


def _namespace(context: Context, scope: Scope, namespace: str | None, *, claim: bool) -> str:
    if scope != "project":
        return namespace or ""
    _, namespace = context.place(scope, namespace, claim=claim)
    return namespace


@operation("core_memory_get", Effect.READ, tool_set="full")
def get(context: Context, *, scope: Scope = "global", namespace: Namespace | None = None) -> CoreMemory:
    """Read core memory: the few facts, 2000 characters at most, that every session should start with."""
    namespace = _namespace(context, scope, namespace, claim=False)
    with context.snapshot() as tx:
        block = core_memory.block(tx, scope, namespace)
    return {
        "scope": block.scope,
        "namespace": block.namespace,
        "content": block.content,
        "char_limit": block.char_limit,
        "used": len(block.content),
    }


@operation("core_memory_append", Effect.WRITE, tool_set="full")
def append(
    context: Context, text: Content, *, scope: Scope = "global", namespace: Namespace | None = None
) -> CoreMemoryEdit:
    """Add a line to core memory. Only for what matters in every session; use memory_store for all else."""
    text = without_secrets(context, text)
    namespace = _namespace(context, scope, namespace, claim=True)
    with context.write() as tx:
        block = core_memory.block(tx, scope, namespace)
        return _save(tx, block, f"{block.content}\n{text}" if block.content else text)


@operation("core_memory_replace", Effect.WRITE, tool_set="full")
def replace(
    context: Context,
    *,
    old_text: Annotated[LongText, Field(min_length=1)],
    new_text: Annotated[LongText, doc("Empty to remove it")],
    scope: Scope = "global",
    namespace: Namespace | None = None,
) -> CoreMemoryEdit:
    """Correct or shorten core memory, by replacing the first occurrence of a text."""
    new_text = without_secrets(context, new_text)
    namespace = _namespace(context, scope, namespace, claim=True)
    with context.write() as tx:
        block = core_memory.block(tx, scope, namespace)
        if old_text not in block.content:
            return {"ok": False, "error": "not_found"}
        return _save(tx, block, block.content.replace(old_text, new_text, 1))


def _save(tx: Transaction, block: Block, content: str) -> CoreMemoryEdit:
    if len(content) > max(block.char_limit, len(block.content)):
        return {"ok": False, "error": "core_memory_full", "used": len(block.content), "char_limit": block.char_limit}
    core_memory.save(tx, block._replace(content=content))
    return {"ok": True, "content": content, "used": len(content), "char_limit": block.char_limit}
