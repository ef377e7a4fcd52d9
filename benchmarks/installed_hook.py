"""An installed hook, run as a client runs it, with or without a server on its store."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from huggingface_hub.constants import HF_HOME

from benchmarks import postgres
from benchmarks.errors import BenchmarkError
from benchmarks.load import serving
from benchmarks.stdio import connected
from benchmarks.systems import MEMWELL_FILE, sound
from memwell import journal
from memwell.settings.team import EVERYWHERE, Team, teams_path
from memwell.team.transport import post

PROMPT_EVENT = "UserPromptSubmit"
SERVER, KEYWORDS, TEAM = "server", "keywords", "team"

_RECEIPTS_PAGE = 200  # The most that `memwell recalls` lists at once.

Receipt = Mapping[str, Any]


@dataclass(frozen=True)
class InstalledHook:
    program: Path
    # It holds the store and a project.
    home: Path
    # The route by which prompts are meant to be answered.
    route: str
    # A PostgreSQL server, to which a team's store is copied.
    postgres: str | None = None

    @property
    def store(self) -> Path:
        return self.home / MEMWELL_FILE

    @property
    def project(self) -> Path:
        return self.home / "project"

    @property
    def python(self) -> str:
        """The interpreter of the hook's own installation."""
        return str(self.program.with_name(Path(sys.executable).name))

    @contextmanager
    def ready(self) -> Iterator[None]:
        """If the route needs a server, keep one open as an agent does, with its model loaded."""
        self.project.mkdir(exist_ok=True)
        if self.route == KEYWORDS:
            yield
            return
        if self.route == TEAM:
            with self._team():
                yield
            return
        with connected("memwell", [self.python, "-m", "memwell"], self.environment(), self.project) as client:
            # A search returns only once the model is loaded, and warns if there is none.
            sound(json.loads(client.call("memory_search", {"query": "is the model loaded"})))
            yield

    @contextmanager
    def _team(self) -> Iterator[None]:
        """Serve the store over HTTP on loopback, and let this home join that team."""
        with ExitStack() as stack:
            address = stack.enter_context(postgres.copied(self.store, self.postgres)) if self.postgres else self.store
            _, port = stack.enter_context(serving(str(address), self.home / "server.log"))
            team = Team(f"http://127.0.0.1:{port}")
            search = {"operation": "memory_search", "arguments": {"query": "is the model loaded"}}
            sound(post(team, "/api/team/call", search, seconds=600)["result"])
            journal.write_json_atomically(teams_path(self.home), {EVERYWHERE: team._asdict()})
            stack.callback(teams_path(self.home).unlink)
            yield

    def send(self, event: str, session: str, fields: Mapping[str, Any]) -> str:
        """What the hook prints. A failure would look like silence, and another route gives other figures."""
        payload = {"hook_event_name": event, "session_id": session, "cwd": str(self.project), **fields}
        printed = self.run([str(self.program)], json.dumps(payload))
        if problems := journal.read(journal.hook_problems_path(self.home)):
            raise BenchmarkError(f"A hook failed, so this run does not count: {problems[0]}")
        if event == PROMPT_EVENT:
            self._check_route()
        return printed

    def run(self, command: Sequence[str], given: str = "") -> str:
        ended = subprocess.run(
            command, input=given, env=self.environment(), cwd=self.project, capture_output=True, text=True, check=False
        )
        if ended.returncode:
            raise BenchmarkError(f"{command[0]} exited with {ended.returncode}: {ended.stderr.strip()}")
        return ended.stdout

    def receipts(self) -> list[Receipt]:
        receipts: list[Receipt] = []
        listing = [self.python, "-m", "memwell", "recalls", "--json", f"--limit={_RECEIPTS_PAGE}"]
        while True:
            page = json.loads(self.run([*listing, f"--offset={len(receipts)}"]))["recalls"]
            receipts += page
            if len(page) < _RECEIPTS_PAGE:
                return receipts

    def _check_route(self) -> None:
        """Silence leaves no receipt, but the hook notes the route of every prompt for `doctor`."""
        path = journal.last_route_path(self.home)
        taken = next((record["route"] for record in journal.read(path)), None)
        path.unlink(missing_ok=True)
        if taken != self.route:
            raise BenchmarkError(f"A prompt's route was {taken} instead of {self.route}, so this run does not count.")

    def environment(self) -> dict[str, str]:
        inherited = {
            name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "CLAUDE", "XDG_"))
        }
        home = str(self.home)
        # A member of a team has no personal notes here.
        store = self.home / "personal.db" if teams_path(self.home).exists() else self.store
        return inherited | {
            "HOME": home,
            "USERPROFILE": home,
            "HF_HOME": HF_HOME,
            "MCP_MEMORY_DB_PATH": str(store),
        }
