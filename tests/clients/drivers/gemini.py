"""Gemini CLI, against a model that speaks `streamGenerateContent`."""

import json

from tests.clients.rig import BASE, Driver, events
from tests.support.agent import write

MODEL = "gemini-2.5-flash"
_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "model": {"name": MODEL},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}


class Gemini(Driver):
    name = "gemini"

    def prepare(self, rig):
        write(rig.home / ".gemini/settings.json", json.dumps(_SETTINGS))
        return {"GOOGLE_GEMINI_BASE_URL": BASE, "GEMINI_API_KEY": "scripted"}

    def approve(self, rig):
        write(rig.home / ".gemini/trustedFolders.json", json.dumps({str(rig.project): "TRUST_FOLDER"}))

    def arguments(self, prompt):
        return ["--yolo", "--prompt", prompt]

    def say(self, text):
        return _step({"text": text})

    def call(self, tool, arguments):
        return _step({"functionCall": {"name": tool, "args": arguments}})

    def shell(self, command):
        return self.call("run_shell_command", {"command": command})

    def memory_tool(self, tool, arguments):
        return self.call(f"mcp_memory-server_{tool}", arguments)


def _step(part):
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": 10, "candidatesTokenCount": 5, "totalTokenCount": 15}
    return events({"candidates": [candidate], "usageMetadata": usage})


DRIVER = Gemini()
