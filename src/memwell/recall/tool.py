"""Before a tool call: the notes that are tied to the file or the command at hand."""

from pathlib import Path

from memwell.recall.context import RecallContext
from memwell.recall.frame import Frame
from memwell.recall.request import HELD, TOOL_TOKENS
from memwell.retrieval.ties import tied_to
from memwell.storage import code_ties, memories
from memwell.workspace import code

_MOST = 5
_LENGTH = 600


def before_tool(context: RecallContext) -> tuple[Frame | None, bool]:
    path = context.request.path
    reasons, may_hold = _for_file(context, path) if path else _for_command(context)
    if not reasons:
        return None, False
    found = memories.by_key(context.tx, list(reasons), context.wanted).values()
    tied = sorted((one for one in found if not one.is_muted), key=lambda one: (-one.importance_score, -one.key))
    rules = [one for one in tied if one.hold and one.key in may_hold] if context.settings.holds else []
    holding = [one for one in rules if not context.has_mark(HELD, one.id)]
    if holding:
        frame = context.frame(
            "This call was held back once, so that these are read first. It may be tried again.", 3 * TOOL_TOKENS
        )
    else:
        frame = context.frame(f"Memory has notes that are tied to this {'file' if path else 'command'}.", TOOL_TOKENS)
    chosen = holding or filter(context.is_new, tied)
    context.show(
        frame, ((one, one.content, reasons[one.key] + ", held" * bool(holding)) for one in chosen), _MOST, _LENGTH
    )
    # All of them, even if some did not fit: the second try must pass.
    context.add_marks(HELD, [one.id for one in holding])
    return frame, bool(holding)


def _for_file(context: RecallContext, given: str) -> tuple[dict[int, str], set[int]]:
    """The reason for each note, and the notes that may hold the call back."""
    file = str(Path(context.request.cwd or context.workspace.root or "") / given.replace("\\", "/"))
    context.enter(context.workspace.at(file))
    root = context.workspace.root
    path = code.within(root, file) if root else None
    ties = tied_to(context.tx, context.namespaces, [path], context.checkout) if path else {}
    reasons = {key: tie.reason for key, tie in ties.items()}
    return reasons, set() if context.request.event == "read" else set(reasons)


def _for_command(context: RecallContext) -> tuple[dict[int, str], set[int]]:
    triggers = code_ties.find(context.tx, "command", context.namespaces)
    if not (context.request.text and (triggers or code_ties.has_files(context.tx, context.namespaces))):
        return {}, set()
    from memwell.recall.shell import for_command

    return for_command(context, triggers)
