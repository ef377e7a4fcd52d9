"""The tools of vector-memory-mcp, as a thin layer over the same memories and the same search."""

from importlib import import_module

from memwell.operations.vector.envelope import TOOLS

__all__ = ["TOOLS"]

# Importing one registers its tools.
for module in ("storing", "searching", "reading", "deleting", "retagging", "cookbook"):
    import_module(f"{__name__}.{module}")
