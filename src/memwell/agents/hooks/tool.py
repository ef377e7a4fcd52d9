"""PreToolUse: the notes that are tied to the file or the command at hand."""

from memwell.agents.hooks.frame import Frame
from memwell.agents.hooks.visit import Visit
from memwell.storage import memories, ties
from memwell.workspace import code

_MOST = 5
_LENGTH = 600
_TOKENS = 600
_HELD = "held"
_WRITING = ("edit", "write", "replace", "create", "patch", "insert", "delete")


def before_tool(visit: Visit) -> tuple[Frame | None, bool]:
    given = visit.payload.tool_input
    command, path = given.text("command"), given.text("file_path", "filePath", "notebook_path", "path")
    reasons = _for_file(visit, path) if path else _for_command(visit, command)
    if not reasons:
        return None, False
    found = memories.by_key(visit.tx, list(reasons), visit.wanted).values()
    tied = sorted((one for one in found if not one.is_muted), key=lambda one: (-one.importance_score, -one.key))
    acts = not path or any(word in visit.payload.tool.lower() for word in _WRITING)
    may_hold = acts and visit.settings.holds
    holding = [one for one in tied if may_hold and one.hold and not visit.session.has(_HELD, one.id)]
    if holding:
        frame = Frame("This call was held back once, so that these are read first. It may be tried again.", 3 * _TOKENS)
    else:
        frame = Frame(f"Memory has notes that are tied to this {'file' if path else 'command'}.", _TOKENS)
    chosen = holding or filter(visit.is_new, tied)
    visit.show(
        frame, ((one, one.content, reasons[one.key] + ", held" * bool(holding)) for one in chosen), _MOST, _LENGTH
    )
    # All of them, even if some did not fit: the second try must pass.
    visit.session.add(_HELD, [one.id for one in holding])
    return frame, bool(holding)


def _for_file(visit: Visit, given: str) -> dict[int, str]:
    project = visit.workspace.project
    path = project and code.within(project.root, str((visit.payload.cwd or project.root) / given.replace("\\", "/")))
    if not isinstance(path, str):
        return {}
    parts = path.split("/")
    found = ties.find(visit.tx, "path", visit.namespaces, ["/".join(parts[: n + 1]) for n in range(len(parts))])
    found += (cue for cue in ties.find(visit.tx, "glob", visit.namespaces) if code.matches(cue[0], path))
    return {key: f"tied to {cue}" for cue, key in found}


def _for_command(visit: Visit, line: str) -> dict[int, str]:
    found = ties.find(visit.tx, "command", visit.namespaces) if line else []
    if not found:
        return {}
    from memwell.text.commands import commands_in, is_triggered

    commands = commands_in(line)
    return {key: f"triggered by {pattern}" for pattern, key in found if is_triggered(pattern, commands)}
