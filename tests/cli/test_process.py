"""Help, usage errors, and what shows only in a process of its own."""

import os
import signal
import subprocess
import sys
from functools import partial

import pytest

from memwell import __version__
from memwell import cli as command_line
from memwell.cli.app import COMMANDS
from tests.support.server import posix_only

MEMWELL = [sys.executable, "-m", "memwell"]
NAMES = [name for group in COMMANDS.values() for name in group]


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "memwell", *arguments]
    run = subprocess.run(command, input="", capture_output=True, text=True, check=True)
    return {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}


@pytest.mark.parametrize("flag", ["--help", "-h", "help", "--version"])
def test_help_loads_nothing_heavy_and_writes_nothing(flag, home):
    modules = imported_by(flag)
    assert "cyclopts" in modules
    assert not modules & {"mcp", "onnxruntime", "numpy"}
    assert not list(home.iterdir())


def test_the_server_loads_no_command_line_library(db_path):
    modules = imported_by("--db", str(db_path))
    assert "mcp" in modules
    assert not modules & {"cyclopts", "rich"}
    assert db_path.exists()


WITHOUT_DATABASE = {"git-setup", "merge-graphs", "merge-notes", "share", "completion"}
WITHOUT_DATABASE |= {"archive status", "archive exclude", "archive forget"}


@pytest.mark.parametrize("name", NAMES)
def test_every_command_has_help(cli, db_path, name):
    words = name.split()
    for arguments in ([*words, "--help"], [*words, "-h"], [*words, "help"], ["help", *words]):
        run = cli(*arguments)
        assert run.code == 0
        assert f"memwell {name}" in run.out
        assert "--db" in run.out or name in WITHOUT_DATABASE
    assert not db_path.exists()


def test_version(cli):
    assert cli("--version").out.strip() == __version__


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["serach"], 'Did you mean "search"'),
        (["search"], "memwell search --help"),
        (["serve", "--port", "70000"], "--port"),
        (["keys", "create"], "memwell keys create --help"),
        (["list", "--limit", "many"], "many"),
        (["list", "--limit", "101"], "100"),
        (["add", "two", "words"], "quotes"),
        (["add", "text", "--jsno"], "--jsno"),
    ],
)
def test_a_usage_error_is_one_line(cli, arguments, cause):
    assert cli(*arguments).failed_with(cause)


def test_a_bad_variable_stops_the_server_with_a_message(cli, monkeypatch):
    monkeypatch.setenv("MCP_REDACT_MODE", "maybe")
    assert cli().failed_with("MCP_REDACT_MODE")


def test_streams_are_utf8_in_any_locale(monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")
    monkeypatch.setenv("PYTHONUTF8", "0")
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    run = subprocess.run([*MEMWELL, "add", "--json"], input="\ufeff東京 café\r\n".encode(), capture_output=True)
    assert '"content": "東京 café"' in run.stdout.decode()


@posix_only
@pytest.mark.parametrize("command", ["--help", "stats"])
def test_a_closed_pipe_is_one_line(command):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as pipe:
        run = subprocess.run([*MEMWELL, command], stdout=pipe, stderr=subprocess.PIPE, text=True)
    assert (run.returncode, run.stderr) == (1, "Error: The output was closed before all of it was written.\n")


@posix_only
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_is_one_line(number, home, request):
    os.mkfifo(home / "slow.json")
    # A shell's background job ignores SIGINT, and passes that on to its children unless it has a handler.
    request.addfinalizer(partial(signal.signal, number, signal.signal(number, signal.default_int_handler)))
    # Opening a FIFO waits for its reader, so by then the command is at work.
    with (
        subprocess.Popen([*MEMWELL, "import", "slow.json"], stderr=subprocess.PIPE, text=True) as process,
        (home / "slow.json").open("w"),
    ):
        process.send_signal(number)
        assert process.communicate(timeout=30)[1] == "Error: Interrupted.\n"
    assert process.returncode == 1


def test_the_demo_finds_its_notes_and_leaves_nothing_behind(home):
    run = subprocess.run([*MEMWELL, "demo"], capture_output=True, encoding="utf-8")
    assert (run.returncode, run.stderr) == (0, "")
    assert run.stdout.endswith("All 4 notes were found.\n")
    assert not (home / ".mcp-memory").exists()


def test_the_demo_fails_when_the_wrong_note_comes_first(monkeypatch, capfd):
    monkeypatch.setattr("memwell.cli.demo.NOTES", {"invoices": "Use pnpm.", "pnpm": "Invoices go out on Fridays."})
    assert command_line.run(["demo"]) == 1
    assert 'not found for "invoices"' in capfd.readouterr().err


def test_the_demo_needs_the_model_and_a_new_database(cli, db_path, no_model):
    assert cli("demo").failed_with("is missing or lacks")
    db_path.touch()
    assert cli("demo", "--db", db_path).failed_with("exists already")
