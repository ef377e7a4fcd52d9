"""What is particular to SQLite: the file, its locks, its backups and the vector scan."""

from pathlib import Path

APPLICATION_ID = int.from_bytes(b"MemW")


def own_file_beside(configured: Path) -> Path:
    """Where our file lies when another product's has the configured path."""
    return configured.with_name(f"{configured.stem}.memwell.db")


def file_for(configured: Path) -> Path:
    return own_file_beside(configured) if own_file_beside(configured).exists() else configured


def spool_of(path: Path) -> Path:
    """The folder in which hooks leave their receipts, for a server to write to the database later."""
    return path.with_name(f".{path.name}-receipts")
