"""The JSON that a client sends to a hook."""

import json
import os
from contextlib import suppress
from typing import Any

from memwell.errors import InvalidInput
from memwell.text.unicode import replace_lone_surrogates

MOST_BYTES = 16_000_000


class Payload:
    """A JSON object from outside, in which any field may be missing or of another type than expected."""

    def __init__(self, fields: object) -> None:
        self.fields: dict[str, Any] = fields if isinstance(fields, dict) else {}

    def value(self, *names: str) -> object:
        """The first of these fields that is not empty."""
        for name in names:
            if self.fields.get(name):
                return self.fields[name]
        return None

    def text(self, *names: str) -> str:
        value = self.value(*names)
        return replace_lone_surrogates(value) if isinstance(value, str) else ""

    def part(self, *names: str) -> "Payload":
        """An object within this one. Some clients send it as a string of JSON."""
        value = self.value(*names)
        if isinstance(value, str) and value.startswith("{"):
            with suppress(ValueError, RecursionError):
                value = json.loads(value)
        return Payload(value)

    def parts(self, *names: str) -> list["Payload"]:
        """The objects in a list."""
        value = self.value(*names)
        return [Payload(item) for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def read_payload(descriptor: int) -> Payload:
    """Read until the JSON is whole, since a client may leave the stream open."""
    data = bytearray()
    while piece := os.read(descriptor, 1_048_576):
        data += piece
        if len(data) > MOST_BYTES:
            raise InvalidInput(f"The input was larger than {MOST_BYTES} bytes, and was ignored.")
        if piece.rstrip().endswith(b"}"):
            try:
                fields = json.loads(data)
            except (ValueError, RecursionError):
                continue
            return Payload(fields)
    raise InvalidInput("The input was not one whole JSON object." if data else "The input was empty.")
