"""The agents that Memwell works with. Each module here describes one, and names its description `CLIENT`.

Hooks import these modules, so at their top they import only what is quick to load.
"""

import os
from functools import cache
from importlib import import_module

from memwell.clients.core.client import Client
from memwell.errors import InvalidInput

# A hook that names no client was registered with Claude Code, and `init` always considers it.
DEFAULT = "claude"


@cache
def known() -> dict[str, Client]:
    """Every client by its name, with Claude Code first."""
    files = sorted(os.listdir(__path__[0]))  # noqa: PTH208 - quicker
    modules = [file.removesuffix(".py") for file in files if file.endswith(".py") and not file.startswith(("_", "."))]
    clients = [import_module(f"{__name__}.{module}").CLIENT for module in modules]
    return {client.name: client for client in sorted(clients, key=lambda client: client.name != DEFAULT)}


def named(name: str) -> Client:
    if name not in known():
        raise InvalidInput(f"There is no client {name[:60]}. Choose one of {', '.join(known())}.")
    return known()[name]
