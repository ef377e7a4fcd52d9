from tests.clients.drivers import chat
from tests.clients.rig import BASE, Driver


class Copilot(Driver):
    name = "copilot"

    def prepare(self, rig):
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": f"{BASE}/v1",
            "COPILOT_MODEL": "mock",
        }

    def arguments(self, prompt):
        return ["-p", prompt, "--allow-all-tools", "--trust-folder"]

    def say(self, text):
        return chat.say(text)

    def shell(self, command):
        return chat.call("bash", {"command": command, "description": "Run a command"})

    def memory_tool(self, tool, arguments):
        return chat.call(f"memory-server-{tool}", arguments)


DRIVER = Copilot()
