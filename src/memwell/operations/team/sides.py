"""The two stores that a member of a team has."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from memwell.operations.core.registry import AnyOperation
from memwell.settings import Settings

Run = Callable[[AnyOperation, Mapping[str, object]], Any]


class Sides(NamedTuple):
    """Both run an operation for the present caller, in the present workspace."""

    team: Run
    # A read finds an empty store if there is no personal database, and only a write creates it.
    personal: Run
    has_personal: bool
    settings: Settings
