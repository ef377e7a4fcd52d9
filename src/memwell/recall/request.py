"""What a hook asks, and what it is told. Both are plain data, so that they can pass through a socket."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

Event = Literal["start", "prompt", "read", "edit", "command", "failure"]

# Who answered: a running server, keyword search alone, or the team's server.
Route = Literal["server", "keywords", "team"]

SHOWN, HELD = "shown", "held"
# The most that is shown before a tool call, of notes and of the archive together.
TOOL_TOKENS = 600
FAILURE_TOKENS = 400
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
    # Beside a team's notes, the local ones are called personal, and the two share one budget.
    is_personal: bool = False
    tokens_taken: int = 0
    # What the team's server has found for this request. It is kept while the request waits.
    from_team: dict[str, Any] | None = None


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
    # For the receipt: each memory's line as the agent reads it, in the order of `lines`.
    texts: Sequence[str] = ()


def mark(kind: str, id: str) -> str:
    """One line of ASCII, whatever the id holds."""
    return f"{kind} {id!a}"
