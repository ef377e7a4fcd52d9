"""Every tool. This is slow to import, so a server on standard input uses `tool_sets` instead."""

import pkgutil
from importlib import import_module

from memwell.operations import tools
from memwell.operations.core import registry

for module in pkgutil.iter_modules(tools.__path__):
    import_module(f"{tools.__name__}.{module.name}")

# The order must not depend on which module happened to be imported first.
TOOLS = dict(sorted(registry.TOOLS.items(), key=lambda item: item[1].function.__module__))
