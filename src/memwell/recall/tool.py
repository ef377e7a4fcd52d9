"""Before a tool call: the notes that are tied to the file or the command at hand."""

from pathlib import Path

from memwell.recall.context import RecallContext
from memwell.recall.frame import Frame
from memwell.recall.request import HELD
from memwell.retrieval.ties import tied_to
from memwell.storage import code_ties, memories
from memwell.workspace import code

_MOST = 5
_LENGTH = 600
_TOKENS = 600


def before_tool(context: RecallContext) -> tuple[Frame | None, bool]:
    command, path = context.request.text, context.request.path
    reasons = _for_file(context, path) if path else _for_command(context, command)
    if not reasons:
        return None, False
    found = memories.by_key(context.tx, list(reasons), context.wanted).values()
    tied = sorted((one for one in found if not one.is_muted), key=lambda one: (-one.importance_score, -one.key))
    may_hold = context.request.event != "read" and context.settings.holds
    holding = [one for one in tied if may_hold and one.hold and not context.has_mark(HELD, one.id)]
    if holding:
        frame = Frame("This call was held back once, so that these are read first. It may be tried again.", 3 * _TOKENS)
    else:
        frame = Frame(f"Memory has notes that are tied to this {'file' if path else 'command'}.", _TOKENS)
    chosen = holding or filter(context.is_new, tied)
    context.show(
        frame, ((one, one.content, reasons[one.key] + ", held" * bool(holding)) for one in chosen), _MOST, _LENGTH
    )
    # All of them, even if some did not fit: the second try must pass.
    context.add_marks(HELD, [one.id for one in holding])
    return frame, bool(holding)


def _for_file(context: RecallContext, given: str) -> dict[int, str]:
    project = context.workspace.project
    path = project and code.within(
        project.root, str(Path(context.request.cwd or project.root) / given.replace("\\", "/"))
    )
    return tied_to(context.tx, context.namespaces, [path], context.checkout) if isinstance(path, str) else {}


def _for_command(context: RecallContext, line: str) -> dict[int, str]:
    found = code_ties.find(context.tx, "command", context.namespaces) if line else []
    if not found:
        return {}
    from memwell.text.commands import commands_in, is_triggered

    commands = commands_in(line)
    return {key: f"triggered by {pattern}" for pattern, key in found if is_triggered(pattern, commands)}
