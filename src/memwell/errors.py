"""Every failure that Memwell reports. A message names the cause and says what to do next."""

from collections.abc import Mapping


class MemwellError(Exception):
    """The base of all of Memwell's errors."""


class InvalidInput(MemwellError):
    """An argument, a setting or a file cannot be used. Nothing was written."""

    def __init__(self, message: str, fields: dict[str, list[str]] | None = None) -> None:
        super().__init__(message)
        # What is wrong, by the name of the argument.
        self.fields = fields or {}


class NotPermitted(MemwellError):
    """The caller's key does not reach this namespace or access level."""


class ReadOnly(NotPermitted):
    """The caller's key may read, but not write."""

    def __init__(
        self, message: str = "This key is read-only, so nothing was written. Ask for one that may write."
    ) -> None:
        super().__init__(message)


class NotFound(MemwellError):
    """No memory that the caller may see has this id."""

    def __init__(self, message: str = "Memory not found") -> None:
        super().__init__(message)


class VersionConflict(MemwellError):
    """Someone else edited the memory after the caller read it."""

    def __init__(self, message: str, changes: Mapping[str, Mapping[str, object]] | None = None) -> None:
        super().__init__(message)
        # For each field that has changed since: its value then, under "from", and now, under "to".
        self.changes = changes or {}


class StorageError(MemwellError):
    """The database cannot be opened, read or written."""


class ModelError(MemwellError):
    """A model is missing, broken, or not the one that the database was built with."""
