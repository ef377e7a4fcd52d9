"""What happens in a session, in terms that are the same for every client."""

from typing import Literal, NamedTuple

# `stop` is the end of one of the agent's answers, and `end` that of the session.
Kind = Literal["start", "prompt", "before_tool", "after_tool", "failure", "compact", "stop", "end"]
# What a tool call does. `search` is Memwell's own `memory_search`.
Action = Literal["read", "edit", "command", "search", "other"]


class Event(NamedTuple):
    kind: Kind
    # The client's own name for the event, which its reply repeats.
    name: str
    session: str = ""
    # Set if the event comes from a subagent, which has a context of its own.
    subagent: str = ""
    cwd: str = ""
    transcript: str = ""
    # The prompt, the command, or the output of a failure. A prompt that no person typed is empty.
    text: str = ""
    # The conversation was compacted or cleared, so the agent no longer has what it was shown.
    is_reset: bool = False
    action: Action = "other"
    # The files that the call reads or edits, as the agent named them.
    paths: tuple[str, ...] = ()
    # Of a `search`: its arguments and its result.
    arguments: object = None
    result: object = None
