"""How a client says what command makes it answer one question, without tools, hooks or a saved session."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple


class ReviewRequest(NamedTuple):
    instructions: str
    # The JSON schema of the answer.
    schema: dict[str, Any]
    # What was said in the session.
    text: str
    # A private folder for files that the command needs. It is deleted afterwards, and is not the working directory.
    scratch: Path
    # The model of the session, if this same client ran it. A client of many providers must keep to that one.
    model: str = ""


class ReviewCommand(NamedTuple):
    arguments: Sequence[str]
    stdin: str
    # Added to the environment.
    variables: Mapping[str, str] = {}


class ReviewReply(NamedTuple):
    # The answer, either parsed or as text that holds its JSON.
    answer: object = None
    cost_usd: float | None = None
    failure: str | None = None
