"""Hooks ask a running server through its socket, and go on by keyword when none answers."""

import json
import os
import signal
import socket
import stat
import subprocess
import sys
import threading
from contextlib import ExitStack, suppress

import pytest

from memwell import Memwell
from memwell.agents.doctor.recall import check_recall
from memwell.recall import sockets
from memwell.settings import SettingsSource
from memwell.settings.stores import name_of_store
from tests.support import postgres
from tests.support.agent import Client, problems, repository, run_hook
from tests.support.server import Server, eventually, posix_only

pytestmark = posix_only

NOTE = "Refunds above 500 euros need a second approver from the finance team."
PROMPT = "who is the second approver for large refunds?"


@pytest.fixture
def serve(home, db_path):
    with ExitStack() as stack:

        def start(home=home, **variables):
            server = stack.enter_context(Server(db_path, **variables))
            server.call("memory_search", query="Wait for the model")
            eventually(lambda: list(sockets.folder_for(home).glob(f"*-{server.process.pid}")))
            return server

        yield start


@pytest.fixture
def impostor(home, db_path):
    """Something on a server's socket that sends these lines, and then nothing."""
    folder = sockets.folder_for(home)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with socket.create_server(str(folder / f"{name_of_store(db_path)}-1"), family=socket.AF_UNIX) as listening:

        def talk(lines):
            with suppress(OSError), listening.accept()[0] as connection:
                for line in lines:
                    connection.sendall(line)
                    connection.recv(1_000_000)
                connection.recv(1)

        yield lambda *lines: threading.Thread(target=talk, args=(lines,), daemon=True).start()


def routes(*flags):
    command = [sys.executable, "-m", "memwell", "recalls", "--json", *flags]
    listed = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return [one["route"] for one in reversed(listed["recalls"])]


def recall_check():
    (check,) = check_recall(SettingsSource().current())
    return check


def test_a_server_answers_until_it_is_killed(project, remember, serve, home):
    remember(NOTE)
    remember("Never push to main.", trigger="git push*", hold=True)
    server = serve()
    client = Client(project, installed=True)
    assert NOTE in client.prompt(PROMPT)
    assert client.prompt(PROMPT) == ""
    assert "Never push" in client.run("git push")["permissionDecisionReason"]
    assert client.run("git push") == {}
    assert "A running server answers the hooks. The last prompt" in recall_check().detail
    assert recall_check().detail.endswith("by a server.")

    server.process.kill()
    server.wait()
    assert NOTE in Client(project, installed=True).prompt(PROMPT)
    assert routes() == ["server", "server", "keywords"]
    assert recall_check().detail.endswith("by keywords.")
    assert (list(sockets.folder_for(home).iterdir()), problems(home)) == ([], [])


def test_one_server_answers_for_every_project(project, remember, serve, tmp_path, monkeypatch):
    remember(NOTE)
    other = repository(tmp_path / "blog")
    monkeypatch.chdir(other)
    serve(MCP_API_NAMESPACE="blog")
    assert NOTE in Client(project).prompt(PROMPT)
    assert Client(other).prompt(PROMPT) == ""
    assert routes() == ["server"]


def test_a_stopped_server_is_passed_over(project, remember, serve, home):
    remember(NOTE)
    os.kill(serve().process.pid, signal.SIGSTOP)
    assert NOTE in Client(project, installed=True).prompt(PROMPT)
    assert problems(home) == ["A server is running, but takes no calls."]
    assert recall_check().status == "warning"
    serve()
    assert NOTE in Client(project, installed=True).prompt(PROMPT)
    assert routes() == ["keywords", "server"]


@pytest.mark.parametrize(
    ("lines", "problem"),
    [
        ([b"memwell 9.0.0 7\n"], "another version"),
        ([sockets.GREETING], "did not answer within"),
        ([sockets.GREETING, b"nonsense\n"], "broke off"),
        ([sockets.GREETING, b'{"error": "The disk is full."}\n'], "The disk is full."),
    ],
)
def test_keywords_answer_when_a_server_does_not(project, remember, impostor, home, lines, problem):
    remember(NOTE)
    impostor(*lines)
    assert NOTE in Client(project, installed=True).prompt(PROMPT)
    assert problem in problems(home)[0]


def test_a_prompt_of_a_megabyte_is_answered(client, remember, serve, home):
    remember(NOTE)
    serve()
    run_hook(json.dumps(client.payload("UserPromptSubmit", prompt="a line of a log\n" * 70_000 + PROMPT)).encode())
    assert recall_check().detail.endswith("by a server.")
    assert problems(home) == []


@pytest.mark.parametrize("depth", [0, 3])
def test_only_the_user_can_reach_the_socket(project, remember, serve, home, monkeypatch, depth):
    home = home.joinpath(*["a long name for a folder within the home"] * depth)
    home.mkdir(parents=True, exist_ok=True)
    monkeypatch.setenv("HOME", str(home))
    remember(NOTE)
    server = serve(home)
    (path,) = sockets.folder_for(home).glob(f"*-{server.process.pid}")
    assert [stat.S_IMODE(one.stat().st_mode) for one in (path.parent, path)] == [0o700, 0o600]
    assert NOTE in Client(project, installed=True).prompt(PROMPT)
    assert routes() == ["server"]
    server.process.stdin.close()
    server.wait()
    assert not path.exists()


def test_a_folder_that_others_can_enter_is_not_trusted(client, remember, home, monkeypatch):
    remember(NOTE)
    monkeypatch.setattr(sockets, "folder_for", lambda home: home / "sockets")
    sockets.folder_for(home).mkdir()
    sockets.folder_for(home).chmod(0o777)
    assert NOTE in client.prompt(PROMPT)
    assert "only you can enter" in problems(home)[0]


def test_postgresql_has_hooks_through_its_server(client, serve, configure, monkeypatch):
    monkeypatch.delenv("MCP_MEMORY_DB_PATH")
    with postgres.empty_store() as url, Memwell(url) as memory:
        configure(hooks={"postgres_store": name_of_store(url)})
        memory.store(NOTE)
        memory.call("core_memory_append", text="Amounts are in cents.")
        assert client.start() == ""
        server = serve(MCP_MEMORY_DATABASE_URL=url)
        # The start that found no server is made up for, once.
        shown = client.prompt(PROMPT)
        assert "Amounts are in cents." in shown
        assert NOTE in shown
        assert client.prompt(PROMPT) == ""
        assert set(routes("--db", url)) == {"server"}
        server.process.kill()
