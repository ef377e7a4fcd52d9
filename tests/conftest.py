"""Every test runs in an empty home and folder of its own, on a real database and the real models."""

import os
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from huggingface_hub.constants import HF_HOME
from hypothesis import settings

from memwell import Memwell
from memwell.errors import ModelError
from memwell.inference import files
from tests.support import postgres

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Without these, every client's settings are looked for under the home folder.
CLIENT_FOLDERS = ("APPDATA", "LOCALAPPDATA", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")
# The tests may themselves be run by an agent, whose variables say who it is and where it works.
CLIENT_PREFIXES = ("CLAUDE", "CODEX_", "COPILOT_", "CURSOR_", "GEMINI_", "OPENCODE", "VSCODE_")


# CI runs the quick tests and then all. With this file, the second run leaves out what passed in the first.
PASSED_TESTS = os.environ.get("MEMWELL_PASSED_TESTS")

# What `--quick` leaves out: whatever needs more than Python, and the files whose tests take seconds each.
NOT_QUICK = (
    "benchmarks",
    "clients",
    "dashboard",
    "faults",
    "limits",
    "agents/hooks/test_working_day.py",
    "cli/test_process.py",
    "cli/test_reembed.py",
    "cli/test_vault.py",
    "http/test_outage.py",
    "http/test_serve.py",
    "inference/test_bulk_embedding.py",
    "inference/test_compiled_models.py",
    "inference/test_model_files.py",
    "storage/test_derived_tables.py",
    "storage/test_postgres.py",
    "storage/test_replicas.py",
    "storage/test_sharing.py",
)


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out PostgreSQL, Node, the browser and the slow tests")


def pytest_configure(config):
    postgres.is_left_out = config.getoption("--quick")


def pytest_ignore_collect(collection_path, config):
    if config.getoption("--quick") and collection_path in (Path(__file__).parent / name for name in NOT_QUICK):
        return True
    return None


def pytest_collection_modifyitems(config, items):
    if PASSED_TESTS and Path(PASSED_TESTS).exists() and not config.getoption("--quick"):
        passed = set(Path(PASSED_TESTS).read_text(encoding="utf-8").splitlines())
        config.hook.pytest_deselected(items=[item for item in items if item.nodeid in passed])
        items[:] = [item for item in items if item.nodeid not in passed]


def pytest_terminal_summary(terminalreporter, config):
    if PASSED_TESTS and config.getoption("--quick") and not hasattr(config, "workerinput"):
        passed = (report.nodeid for report in terminalreporter.stats.get("passed", ()))
        Path(PASSED_TESTS).write_text("\n".join(passed), encoding="utf-8")


class Clock:
    """Stands still until a test moves it."""

    def __init__(self):
        self.moment = datetime(2026, 3, 2, 9, 0, tzinfo=UTC)

    def __call__(self):
        return self.moment.timestamp()

    def advance(self, **duration):
        self.moment += timedelta(**duration)

    def iso(self):
        return self.moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


@pytest.fixture(scope="session", autouse=True)
def default_models():
    """A store never waits for a download, so with an empty cache results would depend on the order of the tests."""
    for name in files.DEFAULT_EMBEDDER, files.DEFAULT_RERANKER, files.DEFAULT_NLI:
        # Offline, the tests that need no model can still run.
        with suppress(ModelError):
            files.find(name) or files.download(name)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """The home folder, which is also the working directory, so there is no current project."""
    folder = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(("MCP_", *CLIENT_PREFIXES)) or name in CLIENT_FOLDERS:
            monkeypatch.delenv(name)
    # The model cache is the one thing that tests share with the machine.
    monkeypatch.setenv("HF_HOME", HF_HOME)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(folder / ".claude"))
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def db_path(tmp_path):
    return tmp_path / "memory.db"


def _subject(metafunc):
    return metafunc.definition.path.relative_to(Path(__file__).parent).parts[0]


def pytest_generate_tests(metafunc):
    """Tests of the tools and of HTTP run on both engines, unless they ask for the SQLite file itself."""
    names = metafunc.fixturenames
    if "address" in names and "db_path" not in names and _subject(metafunc) in ("operations", "http"):
        engines = ["sqlite"] if postgres.is_left_out else ["sqlite", "postgres"]
        metafunc.parametrize("address", engines, indirect=True)


@pytest.fixture
def address(request):
    """The path or URL of an empty store."""
    if getattr(request, "param", "sqlite") == "sqlite":
        yield str(request.getfixturevalue("db_path"))
    else:
        with postgres.empty_store() as url:
            yield url


@pytest.fixture
def memory(address, clock):
    with Memwell(address, clock=clock) as opened:
        yield opened


@pytest.fixture
def remember(memory):
    """Store a note and return its id."""
    return lambda content, **fields: memory.store(content, **fields)["memory"]["id"]
