"""One person's store and vault, with every way of reaching them from within this process."""

import io
import json
import subprocess
import time
from contextlib import contextmanager, redirect_stderr, redirect_stdout

import pytest

from memwell import cli
from memwell.log import set_level
from tests.http.serving import in_process
from tests.webhooks.network import FakeCourier

NAMESPACE = "shop"


class Workplace:
    def __init__(self, address, vault, variables, http):
        self.address, self.vault, self.http, self._variables = str(address), vault, http, variables

    def tool(self, name, /, **arguments):
        return self.http.runtime.call(name, arguments)

    def request(self, method, path, **body):
        response = self.http.request(method, path, json=body)
        assert response.is_success, response.text
        return response.json()

    def command(self, *arguments):
        """The exit code, the output and the error output."""
        out, err = io.StringIO(), io.StringIO()
        with pytest.MonkeyPatch.context() as patch, redirect_stdout(out), redirect_stderr(err):
            for name, value in self._variables.items():
                patch.setenv(name, value)
            code = cli.run([*map(str, arguments), "--db", self.address, "--json"])
        return code, out.getvalue(), err.getvalue()

    def cli(self, *arguments):
        code, out, err = self.command(*arguments)
        assert code == 0, err
        return json.loads(out)

    def git(self, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
        done = subprocess.run(
            ["git", *identity, *map(str, arguments)], cwd=self.vault, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr

    def share(self):
        """Install the merge drivers, but no hooks: those would start a process and load its model for every pull."""
        self.git("config", "core.hooksPath", self.vault.parent / "no-hooks")
        self.cli("vault-init", "--namespaces", NAMESPACE)

    def commit(self):
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", "Share")

    def pull(self, other):
        """Merge the other clone, and then do what the hook of `vault-init` does."""
        self.git("pull", "--no-rebase", "--no-edit", other.vault, "main")
        (self.vault / ".memory" / "manifest.json").unlink(missing_ok=True)
        self.cli("rebuild")

    def files(self):
        """The notes in the vault and their text, without those that were put away as deleted."""
        paths = (path for path in self.vault.rglob("*.md") if ".memory" not in path.parts)
        return {path: path.read_text(encoding="utf-8") for path in paths}


@contextmanager
def workplace(address, vault=None):
    variables = {"MCP_NLI_DISABLED": "1"} | ({"MCP_VAULT_PATH": str(vault)} if vault else {})
    # The command line always reads the real clock, so all other routes must too.
    with in_process(address, time.time, FakeCourier(), **variables) as http:
        try:
            yield Workplace(address, vault, variables, http)
        finally:
            set_level("info")
