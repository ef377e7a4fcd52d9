import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from memwell.errors import InvalidInput, StorageError
from memwell.log import set_level
from memwell.settings import SettingsSource
from tests.support.server import posix_only

BROKEN_FILES = [
    pytest.param(b'{"storage": {"db_path": "made-up', id="cut"),
    pytest.param(b"", id="empty"),
    pytest.param(b'["made-up"]', id="array"),
    pytest.param(b'{"made-up": "\xe9"}', id="latin-1"),
    pytest.param(b"[" * 100_000, id="nested"),
    pytest.param(b'{"storage": "made-up"}', id="mistyped section"),
    pytest.param(b'{"storage": {"db_path": ["made-up"]}}', id="mistyped value"),
]


@pytest.fixture
def home(tmp_path):
    (tmp_path / "web").mkdir()
    yield tmp_path
    set_level("info")


def source(home, cwd="web", db_path=None, **environ):
    environ = {"HOME": str(home), "USERPROFILE": str(home), **environ}
    return SettingsSource(db_path=db_path, environ=environ, cwd=home / cwd)


def configure(folder, **config):
    path = folder / ".mcp-memory/config.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(config))
    return path


def git(home, command):
    environ = {"PATH": os.environ["PATH"], "HOME": str(home), "GIT_CONFIG_NOSYSTEM": "1"}
    identity = ["-c", "user.name=Ana", "-c", "user.email=ana@example.com"]
    subprocess.run(["git", *identity, *command.split()], cwd=home / "web", env=environ, check=True)


def test_defaults(home):
    settings = source(home, MCP_MEMORY_DB_PATH="", MCP_REDACT_MODE=" ").current()
    assert settings == source(home).current()
    assert (settings.config_path, settings.db_path) == (None, home / ".mcp-memory/memory.db")
    assert (settings.max_backups, settings.redact_mode, settings.log_level) == (10, "scrub", "info")
    assert (settings.shorten_queries, settings.governor_mode, settings.problems) == (True, "off", ())
    assert (settings.model, settings.dimensions, settings.agent_id) == (None, None, None)
    assert (settings.default_scope, settings.default_namespace) == (None, None)


@pytest.mark.parametrize(
    ("name", "value", "field", "expected"),
    [
        ("MCP_MEMORY_MAX_BACKUPS", "0", "max_backups", 0),
        ("MCP_MEMORY_MODEL", "Acme/Embedder", "model", "Acme/Embedder"),
        ("MCP_MEMORY_DIMENSIONS", "384", "dimensions", 384),
        ("MCP_QUERY_SANITIZER", "OFF", "shorten_queries", False),
        ("MCP_AGENT_ID", "Reviewer", "agent_id", "Reviewer"),
        ("MCP_REDACT_MODE", "Block", "redact_mode", "block"),
        ("MCP_LOG_LEVEL", "DEBUG", "log_level", "debug"),
    ],
)
def test_variables(home, name, value, field, expected):
    assert getattr(source(home, **{name: value}).current(), field) == expected


@pytest.mark.parametrize(
    ("name", "value", "accepts"),
    [
        ("MCP_MEMORY_MAX_BACKUPS", "many", "a whole number, 0 or more"),
        ("MCP_MEMORY_DIMENSIONS", "0", "a whole number, 1 or more"),
        ("MCP_REDACT_MODE", "yes", "one of off, scrub, block"),
    ],
)
def test_a_bad_variable_is_refused(home, name, value, accepts):
    with pytest.raises(InvalidInput, match=f"{name} must be {accepts}"):
        source(home, **{name: value})


def test_the_flag_beats_the_environment_which_beats_the_file(home):
    configure(home, storage={"db_path": "~/file.db"})
    assert source(home).current().db_path == home / "file.db"
    assert source(home, MCP_MEMORY_DB_PATH="env.db").current().db_path == home / "web/env.db"
    flagged = source(home, db_path=Path("~/flag.db"), MCP_MEMORY_DB_PATH="env.db")
    assert flagged.current().db_path == home / "flag.db"


def test_a_model_folder_may_start_at_home(home):
    assert source(home, MCP_MEMORY_MODEL="~/models/small").current().model == str(home / "models/small")


def test_the_nearest_config_file_is_used_alone(home):
    for command in ("init", "commit --allow-empty -m First", "worktree add ../fix"):
        git(home, command)
    configure(home, defaults={"scope": "user"})
    settings = source(home, cwd="fix/src")
    assert settings.current().default_scope == "user"
    for folder in ("web", "fix", "fix/src"):
        path = configure(home / folder, storage={"db_path": "data/memory.db"})
        now = settings.current()
        assert (now.config_path, now.db_path) == (path, home / folder / "data/memory.db")
        assert now.default_scope is None


def test_a_named_config_file_replaces_the_search(home):
    configure(home / "web", defaults={"scope": "user"})
    settings = source(home, MCP_MEMORY_CONFIG_PATH="~/team.json")
    assert (settings.current().config_path, settings.current().default_scope) == (None, None)
    (home / "team.json").write_text('{"storage": {"db_path": "team.db"}}')
    assert settings.current().db_path == home / "team.db"


def test_the_agents_project_folder_stands_in_for_the_working_directory(home):
    path = configure(home / "shop")
    settings, workspace = source(home, CLAUDE_PROJECT_DIR=str(home / "shop")).current_with_workspace()
    assert (settings.config_path, workspace.project.name) == (path, "shop")


def test_a_file_from_a_windows_editor_reads_like_a_clean_one(home):
    text = '{\r\n"defaults": {"scope": "Team", "namespace": "Łódź"},\r\n"unknown": 1\r\n}'
    configure(home).write_bytes(text.encode("utf-8-sig"))
    settings = source(home).current()
    assert (settings.default_scope, settings.default_namespace, settings.problems) == ("team", "Łódź", ())


@pytest.mark.parametrize("word", ["auto", "AUTO", "", None])
def test_auto_leaves_the_namespace_open(home, word):
    configure(home, defaults={"namespace": word}, projects=[{"path": "~/web", "namespace": word}])
    settings = source(home).current()
    assert (settings.default_namespace, source(home).workspace().project.namespace, settings.problems) == (
        None,
        None,
        (),
    )


@posix_only
def test_a_listed_project_is_found_through_a_link(home):
    (home / "link").symlink_to(home / "web")
    configure(home, projects=[{"path": "~/link", "namespace": "shop"}])
    assert source(home).workspace().project.namespace == "shop"


def test_one_bad_entry_spares_the_other_projects_and_keys(home):
    entries = ["made-up", {"namespace": "pathless"}, {"path": "~/web", "namespace": "shop"}]
    configure(home, projects=entries, defaults={"scope": "galaxy", "namespace": "main"})
    settings = source(home).current()
    assert source(home).workspace().project.namespace == "shop"
    assert (settings.default_scope, settings.default_namespace) == (None, "main")
    assert "defaults.scope must be one of global, project" in settings.problems[0]
    assert "projects must be a list of objects" in settings.problems[1]


def test_unchanged_settings_are_one_object_for_all_threads(home):
    configure(home, defaults={"scope": "user"})
    settings = source(home)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: settings.current(), range(20)))
    configure(home, defaults={"scope": "user"}, unknown=1)
    assert all(result is settings.current() for result in results)


def test_an_unchanged_file_is_not_read_again(home, monkeypatch):
    os.utime(configure(home, defaults={"scope": "user"}), (0, 0))
    settings = source(home)
    assert settings.current() is settings.current()
    monkeypatch.setattr(Path, "open", lambda *_, **__: pytest.fail("A file was opened"))
    assert settings.current().default_scope == "user"


def test_a_new_edited_or_removed_file_is_noticed(home):
    settings = source(home)
    assert settings.current().default_scope is None
    for scope in ("user", "team", "user", "team"):
        path = configure(home, defaults={"scope": scope})
        assert settings.current().default_scope == scope
    path.unlink()
    assert (settings.current().config_path, settings.current().default_scope) == (None, None)


def test_a_new_repository_and_a_new_remote_are_noticed(home):
    settings = source(home, cwd="web/src")
    assert settings.workspace().project is settings.workspace().project is None
    git(home, "init")
    assert settings.workspace().project.name == "web"
    git(home, "remote add origin git@example.com:acme/web.git")
    assert settings.workspace().project.origin == "example.com/acme/web"


@pytest.mark.parametrize("broken", BROKEN_FILES)
def test_a_running_process_keeps_its_database_when_the_file_breaks(home, capsys, broken):
    path = configure(home, storage={"db_path": "mine.db"})
    settings = source(home)
    settings.current()
    path.write_bytes(broken)
    assert [settings.current().db_path for _ in range(3)] == [home / "mine.db"] * 3
    [problem] = settings.current().problems
    [line] = capsys.readouterr().err.splitlines()
    assert json.loads(line)["problem"] == problem
    assert str(path) in problem
    assert "made-up" not in line

    configure(home, storage={"db_path": "mended.db"})
    assert (settings.current().db_path, settings.current().problems) == (home / "mended.db", ())


@pytest.mark.parametrize("broken", BROKEN_FILES)
def test_a_fresh_process_names_no_database_that_a_broken_file_may_have_moved(home, broken):
    configure(home).write_bytes(broken)
    settings = source(home).current()
    with pytest.raises(StorageError, match=r"config\.json"):
        _ = settings.database
    assert len(settings.problems) == 1


def test_the_log_level_covers_config_problems(home, capsys):
    (home / ".mcp-memory/config.json").mkdir(parents=True)
    assert "cannot be read" in source(home, MCP_LOG_LEVEL="error").current().problems[0]
    assert capsys.readouterr().err == ""


def test_hooks_can_import_settings_without_slow_modules():
    code = "import sys, memwell.settings; print(*sys.modules)"
    # Measuring coverage would load its own modules into the process.
    env = {name: value for name, value in os.environ.items() if not name.startswith("COVERAGE_")}
    modules = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True, check=True).stdout
    assert not {"dataclasses", "logging", "numpy", "pydantic", "subprocess"} & set(modules.split())
