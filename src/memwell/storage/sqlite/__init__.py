"""What is particular to SQLite: the file, its locks, its backups and the vector scan."""

from pathlib import Path

APPLICATION_ID = int.from_bytes(b"MemW")


def own_file_beside(configured: Path) -> Path:
    """Where our file lies when another product's has the configured path."""
    return configured.with_name(f"{configured.stem}.memwell.db")
