import json
import platform

from tests.clients.drivers import chat
from tests.clients.rig import BASE, MODULES, Driver
from tests.support.agent import write


def installed_earlier(folder):
    """OpenCode installs a package into each of its settings folders, and offline it would wait a minute for that."""
    package = {"dependencies": {"@opencode-ai/plugin": "*"}}
    write(folder / "package.json", json.dumps(package))
    write(folder / "package-lock.json", json.dumps({"packages": {"": package}}))
    (folder / "node_modules").mkdir()


class OpenCode(Driver):
    name = "opencode"

    def program(self):
        architecture = "arm64" if platform.machine() in ("aarch64", "arm64") else "x64"
        return MODULES / f"opencode-linux-{architecture}/bin/opencode"

    def prepare(self, rig):
        provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{BASE}/v1"}}
        settings = {
            "$schema": "https://opencode.ai/config.json",
            "model": "mock/m",
            "enabled_providers": ["mock"],
            "provider": {"mock": provider | {"models": {"m": {}, "other": {}}}},
        }
        installed_earlier(write(rig.home / ".config/opencode/opencode.json", json.dumps(settings)).parent)
        disabled = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        return {f"OPENCODE_DISABLE_{feature}": "1" for feature in disabled}

    def arguments(self, prompt):
        # It would put quotation marks around an argument that has spaces.
        return ["run", *prompt.split()]

    def say(self, text):
        return chat.say(text)

    def shell(self, command):
        return chat.call("bash", {"command": command, "description": "Run it"})

    def memory_tool(self, tool, arguments):
        return chat.call(f"memory-server_{tool}", arguments)


DRIVER = OpenCode()
