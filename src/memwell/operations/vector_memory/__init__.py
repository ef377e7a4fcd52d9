"""The tools of vector-memory-mcp, as a thin layer over the same memories and the same search."""

from importlib import import_module

from memwell.operations.vector_memory.shared import TOOLS

__all__ = ["TOOLS"]

# Importing one registers its tools.
for module in ("store", "search", "get", "delete", "tag_normalize", "cookbook"):
    import_module(f"{__name__}.{module}")
