"""Lasting memory for AI coding agents.

The names in `__all__` are the whole public API; every module below this package is private.
"""

from memwell.errors import InvalidInput, MemwellError, ModelError, NotFound, NotPermitted, StorageError, VersionConflict

__version__ = "0.1.0"
__all__ = [
    "InvalidInput",
    "Memwell",
    "MemwellError",
    "ModelError",
    "NotFound",
    "NotPermitted",
    "StorageError",
    "VersionConflict",
]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memwell.api import Memwell
else:

    def __getattr__(name: str) -> object:
        # Hooks import this package on every prompt, and must not pay for pydantic or numpy.
        if name == "Memwell":
            from memwell.api import Memwell

            return Memwell
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
