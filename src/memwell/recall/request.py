"""What a hook asks, and what it is told. Both are plain data, so that they can pass through a socket."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

Event = Literal["start", "prompt", "read", "edit", "command", "failure"]

# Who answered: a running server, or keyword search alone.
Route = Literal["server", "keywords"]

SHOWN, HELD = "shown", "held"
# The most that is shown before a tool call, of notes and of the archive together.
TOOL_TOKENS = 600
# The settings that go with a request, since the server that answers may have been started with others.
SETTINGS_SENT = ("pin", "default_namespace", "holds", "start_tokens", "prompt_tokens", "eagerness")


class Request(NamedTuple):
    event: Event
    # The prompt, the command or the error.
    text: str = ""
    # The file that is about to be read or edited, as the agent named it.
    path: str = ""
    cwd: str = ""
    # The agent, and where it keeps the user's own settings and rule files.
    client: str = "claude"
    agent_folder: str = ""
    # What the session has been shown, and what has held back one of its calls, each made by `mark`.
    marks: Sequence[str] = ()
    # The agent's id for the session, and whether past sessions and commits may be shown.
    session: str = ""
    with_archive: bool = False


class Answer(NamedTuple):
    # Empty if there is nothing to say.
    text: str = ""
    # Whether the tool call is to be held back, so that the text is read first.
    is_held: bool = False
    # The marks that the session gains.
    marks: Sequence[str] = ()
    namespace: str = ""
    # For the receipt: the id, cost and reason of each memory, after a line without an id for the rest.
    lines: Sequence[tuple[str | None, int, str]] = ()
    # Whether a note fits that is left out, because the session has it already or it is muted.
    is_known: bool = False


def mark(kind: str, id: str) -> str:
    """One line of ASCII, whatever the id holds."""
    return f"{kind} {id!a}"
