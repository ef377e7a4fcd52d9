"""The tools of vector-memory-mcp, as a thin layer over the same memories and the same search."""

from memwell.operations.vector import cookbook  # noqa: F401
from memwell.operations.vector.envelope import TOOLS

__all__ = ["TOOLS"]
