"""Codex, and a scripted model that speaks OpenAI's Responses API."""

import hashlib
import json
import re
import uuid

from tests.clients.rig import BASE, Driver, events
from tests.support.agent import write

NAMESPACE = "mcp__memory_server"
_CONFIG = f"""\
model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false

[analytics]
enabled = false

[feedback]
enabled = false

[features]
plugins = false
apps = false

[model_providers.mock]
name = "mock"
base_url = "{BASE}/v1"
wire_api = "responses"
"""


class Codex(Driver):
    name = "codex"

    def prepare(self, rig):
        write(rig.home / ".codex/config.toml", _CONFIG)
        return {}

    def approve(self, rig, folder=None):
        """Write what Codex writes when a user trusts every hook under /hooks."""
        file = (folder or rig.home) / ".codex/hooks.json"
        with (rig.home / ".codex/config.toml").open("a", encoding="utf-8") as config:
            for name, (group,) in json.loads(file.read_bytes())["hooks"].items():
                event = re.sub(r"\B([A-Z])", r"_\1", name).lower()
                handler = {key: group["hooks"][0][key] for key in ("type", "command", "timeout")}
                identity = group | {"event_name": event, "hooks": [handler | {"async": False}]}
                digest = hashlib.sha256(
                    json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()
                )
                config.write(f'\n[hooks.state."{file}:{event}:0:0"]\ntrusted_hash = "sha256:{digest.hexdigest()}"\n')

    def arguments(self, prompt):
        return ["exec", "--sandbox", "danger-full-access", prompt]

    def say(self, text):
        return _stream(type="message", role="assistant", content=[{"type": "output_text", "text": text}])

    def call(self, tool, arguments, **fields):
        return _stream(type="function_call", call_id=_id(), name=tool, arguments=json.dumps(arguments), **fields)

    def shell(self, command):
        return self.call("exec_command", {"cmd": command})

    def patch(self, *lines):
        patch = "\n".join(["*** Begin Patch", *lines, "*** End Patch", ""])
        return _stream(type="custom_tool_call", call_id=_id(), name="apply_patch", input=patch)

    def script(self, source):
        """Newer models call their tools from JavaScript."""
        return _stream(type="custom_tool_call", call_id=_id(), name="exec", input=source)

    def memory_tool(self, tool, arguments):
        return self.call(tool, arguments, namespace=NAMESPACE)


def _id():
    return f"call_{uuid.uuid4().hex[:12]}"


def _stream(**item):
    response = {"id": f"resp_{uuid.uuid4().hex[:12]}"}
    return events(
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    )


DRIVER = Codex()
