"""The two sets of tools that init can register, and what each costs."""

import json
from collections.abc import Collection, Iterable
from typing import get_args

from memwell.agents.setup.choices import Tools
from memwell.agents.setup.servers import ServerList

NAMES: tuple[Tools, ...] = get_args(Tools)
# Every model has its own tokenizer, so this is an estimate.
_CHARACTERS_PER_TOKEN = 4


def names_in(tools: Tools) -> Collection[str]:
    from memwell.operations.tool_sets import offered  # Imported late, since it loads every tool.

    return offered([tools]).keys()


def tokens_of(tools: Tools) -> int:
    """About how much of a model's context the tools' descriptions take, rounded to hundreds."""
    from memwell.operations.tool_sets import offered

    listed = [
        {"name": name, "description": tool["description"], "input_schema": tool["schema"]}
        for name, tool in offered([tools]).items()
    ]
    return round(len(json.dumps(listed, separators=(",", ":"), ensure_ascii=False)) // _CHARACTERS_PER_TOKEN, -2)


def chosen_before(lists: Iterable[ServerList]) -> Tools | None:
    """The set that the registered servers were given. A client's own default is not the user's choice."""
    given = {listed.tools() for listed in lists if listed.tools() != listed.client.default_tools}
    return next((name for name in NAMES if name in given), None)
