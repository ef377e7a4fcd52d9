"""The questions that init asks. A blank answer keeps what is shown."""

from collections.abc import Callable
from typing import Any, NamedTuple, get_args

from memwell.agents.setup.choices import endpoint
from memwell.agents.setup.config import Config
from memwell.errors import InvalidInput
from memwell.records import Scope

_YES_OR_NO = {"y": True, "yes": True, "true": True, "n": False, "no": False, "false": False}


class Question(NamedTuple):
    key: str
    text: str
    parse: Callable[[str], object]  # raises ValueError or KeyError
    accepts: str


def interview(config: Config, ask: Callable[[str], str], complain: Callable[[str], None] | None = None) -> None:
    """An invalid answer is reported to `complain` and the question is asked again. Without `complain`, it raises."""
    values = config.values
    for question in _questions(config):
        is_team = values["sharing.mode"] == "team"
        if question.key == "sharing.remote_endpoint" and not is_team:
            continue
        if question.key == "sharing.commit_graph" and values["sharing.mode"] != config.existing.get("sharing.mode"):
            values[question.key] = is_team
        while answer := ask(f"{question.text} [{shown(values[question.key])}]: ").strip():
            try:
                values[question.key] = question.parse(answer)
                break
            except (ValueError, KeyError):
                message = f'The answer to "{question.text}" must be {question.accepts}.'
                if complain is None:
                    raise InvalidInput(f"{message} Nothing was changed; --yes takes the defaults.") from None
                complain(message)


def shown(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "none" if value is None else str(value)


def _questions(config: Config) -> list[Question]:
    def choice(key: str, text: str, meanings: dict[str, Any], accepts: str) -> Question:
        return Question(key, text, lambda answer: meanings[answer.lower()], accepts)

    def path(answer: str) -> str:
        # A URL may hold a password, and the config has no key for one.
        if "://" in answer or "\0" in answer:
            raise ValueError(answer)
        return str(config.located(answer))

    scopes = {scope: scope for scope in get_args(Scope)}
    return [
        choice("sharing.mode", "Solo or team", {"solo": "solo", "team": "team"}, "solo or team"),
        choice("defaults.scope", "Default scope of new memories", scopes, f"one of {', '.join(scopes)}"),
        Question("defaults.namespace", "Namespace (auto is each project's own)", str, "a name"),
        Question("storage.db_path", "Database file", path, "a path (for PostgreSQL, give --db URL)"),
        Question("vault.path", "Vault folder", path, "a path"),
        choice("sharing.commit_graph", "Commit the graph to git", _YES_OR_NO, "yes or no"),
        Question("sharing.remote_endpoint", "The team's server", endpoint, "an http or https URL"),
        choice("capture.auto_capture", "Learn from sessions automatically", _YES_OR_NO, "yes or no"),
    ]
