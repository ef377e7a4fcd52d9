"""Personal notes beside the team's."""

from collections.abc import Mapping
from typing import Any

from memwell.operations.core.registry import AnyOperation
from memwell.operations.team.sides import Sides


def run(sides: Sides, operation: AnyOperation, arguments: Mapping[str, object]) -> Any:
    """Every call of a team's member comes here, with valid arguments, unless it is about the archive."""
    side = sides.personal if arguments.get("scope") == "user" else sides.team
    return side(operation, arguments)
