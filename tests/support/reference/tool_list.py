"""The list of tools that the package carries."""

import json

from memwell.operations.all_tools import TOOLS
from memwell.operations.tool_sets import described


def current():
    lines = (f"{json.dumps(name)}: {json.dumps(described(tool), ensure_ascii=False)}" for name, tool in TOOLS.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"
