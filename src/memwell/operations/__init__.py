"""What the product does: one typed function for each tool, and a file for each subject."""

from memwell.operations import editing, ingesting, reading, searching, storing, transfer
from memwell.operations.registry import OPERATIONS

__all__ = ["OPERATIONS", "editing", "ingesting", "reading", "searching", "storing", "transfer"]
