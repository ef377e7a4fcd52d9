"""Answers as mcp-memory-service does, from a text file. STAND_IN_FAULT names a way to fail."""

import json
import os
import sys
from pathlib import Path

fault = os.environ.get("STAND_IN_FAULT")
store = Path(os.environ["MCP_MEMORY_SQLITE_PATH"])
assert sys.argv[1:] == ["server"]
assert os.environ["MCP_MDNS_ENABLED"] == os.environ["MCP_HTTP_ENABLED"] == "false"
assert store.is_relative_to(Path.home())
assert list(Path.home().rglob("model.onnx"))


def answer(name, arguments):
    if name == "memory_search":
        return "No memories found" if fault == "blind" else store.read_text(encoding="utf-8")
    with store.open("a", encoding="utf-8") as file:
        print(arguments["content"], file=file)
    return "Error storing memory: full" if fault == "full" else "Memory stored successfully"


print("A banner that is no message")
for request in map(json.loads, sys.stdin):
    if fault == "crash":
        sys.exit("no sqlite extensions")
    if "id" in request and fault != "silent":
        text = answer(**request["params"]) if request["method"] == "tools/call" else ""
        print(json.dumps({"method": "notifications/message"}))
        print(json.dumps({"id": request["id"], "result": {"content": [{"type": "text", "text": text}]}}), flush=True)
