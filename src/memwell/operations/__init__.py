"""What the product does: one typed function for each tool, and a file for each subject."""

from importlib import import_module

from memwell.operations.registry import OPERATIONS

__all__ = ["OPERATIONS", "SUBJECTS"]

# The modules that define tools, under the headings of the reference. Importing one registers its tools.
SUBJECTS = {
    "Writing": ("storing", "editing", "ingesting", "capturing", "forgetting"),
    "Reading": ("searching", "reading", "listing"),
    "History": ("history",),
    "The graph": ("entities", "linking"),
    "Agent state": ("core_memory", "sessions", "expertise", "reflecting"),
    "Upkeep and trust": ("consolidating", "digests", "verifying", "webhooks"),
    "Import, export and vaults": ("transfer", "vaults"),
}

for modules in SUBJECTS.values():
    for module in modules:
        import_module(f"{__name__}.{module}")
