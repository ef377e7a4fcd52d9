"""The MCP tools, in a module for each family."""

from memwell.operations.core.registry import TOOLS

# Importing a module declares its tools.
from memwell.operations.tools import (
    consolidate,
    core_memory,
    expertise,
    export_import,
    forget,
    get,
    graph,
    history,
    ingest,
    lessons,
    linking,
    listing,
    reflect,
    reports,
    search,
    sessions,
    store,
    update,
    vaults,
    verify,
    webhook,
)

__all__ = [
    "TOOLS",
    "consolidate",
    "core_memory",
    "expertise",
    "export_import",
    "forget",
    "get",
    "graph",
    "history",
    "ingest",
    "lessons",
    "linking",
    "listing",
    "reflect",
    "reports",
    "search",
    "sessions",
    "store",
    "update",
    "vaults",
    "verify",
    "webhook",
]
