"""A short name for a store, by which hooks and servers tell whether they mean the same one."""

import os
import re
import zlib
from pathlib import Path


def name_of_store(database: Path | str) -> str:
    """A URL's password is left out, so the name tells nothing of it and outlasts a change of it."""
    if isinstance(database, Path):
        address = os.path.realpath(database)
    else:
        address = re.sub(r":[^:@/]*(?=@)|\bpassword=[^&]*", "", database.partition("://")[2])
    return f"{zlib.crc32(os.fsencode(address)):08x}"
