"""The rules by which redaction knows a secret.

A token with a vendor's prefix is known by its shape. Any other secret is known by its place (after
`password=`, in a URL, after `mysql -p`), and there the value must also look like one: a false alarm destroys
part of a user's note for good.

To keep the scan linear, no pattern may start inside a run of characters that it can consume and then fail on,
unless it puts a small bound on that run.
"""

import re
from functools import cache
from typing import NamedTuple


class SecretSpan(NamedTuple):
    """A secret at `text[start:end]`."""

    kind: str
    start: int
    end: int


@cache
def regex(pattern: str) -> re.Pattern[str]:
    """Compile a pattern when it is first needed, so that a hook pays only for those that its text calls for."""
    # ASCII, so that a token set right against Chinese or Japanese text still starts a word.
    return re.compile(pattern, re.ASCII)
