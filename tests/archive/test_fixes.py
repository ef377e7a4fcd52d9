"""An error of a past session brings back what made it go away."""

import pytest

from benchmarks.archive_fixes import DATA, measure
from memwell.archive.fixes import find_fix, record_fixes
from memwell.storage.archive import items, sources
from memwell.storage.archive.database import Archive
from memwell.storage.archive.records import Item, Step
from memwell.workspace.projects import Project

NO_YAML = "  File \"/home/a/shop/app.py\", line 3, in <module>\nModuleNotFoundError: No module named 'yaml'"
FAILS, PASSES = ("failed", "pytest", NO_YAML), ("ran", "pytest")


@pytest.fixture
def tx(tmp_path):
    with Archive(tmp_path) as archive, archive.write() as tx:
        yield tx


def project(tx, name):
    return sources.add_project(tx, Project(**dict.fromkeys(Project._fields) | {"path": f"/{name}"}))


def index(tx, *steps, session="old", where="shop", time=0):
    """Each step is an item of its own, and comes in a run of its own."""
    source, keys = sources.add(tx, "session", "claude", session, project(tx, where)), []
    for position, (kind, text, *output) in enumerate(steps):
        step = Step(kind, "", time, paths=(text,)) if kind == "edited" else Step(kind, text, time, *output)
        added = items.append(tx, source, [Item(f"session:{position}", "session", time, (step,), position=position)])
        record_fixes(tx, source, added)
        keys.append(added[0][0])
    return keys


def find(tx, error=NO_YAML, where="shop", session="new"):
    return find_fix(tx, error, (project(tx, where),), session)


def test_a_fix_leaves_out_looking_around_and_what_did_not_help(tx):
    index(
        tx,
        FAILS,
        ("ran", "rm -rf .pytest_cache"),
        FAILS,
        ("ran", "pip list | grep -i yaml"),
        ("agent", "Let me see. PyYAML is missing from the environment."),
        ("ran", "pip install pyyaml"),
        ("ran", "python -m mypy src && git status"),
        ("ran", "pytest -q"),
    )
    fix = find(tx, NO_YAML.replace("/home/a", "/srv").replace("3", "17"))
    assert fix.stored.session == "old"
    assert fix[1:] == (NO_YAML.split("\n")[1], ["pip install pyyaml"], [], "PyYAML is missing from the environment.")
    assert find(tx, NO_YAML.replace("yaml", "toml")) is None
    assert find(tx, session="old") is None


@pytest.mark.parametrize(
    "after",
    [
        [("ran", "pip install pyyaml")],
        [("ran", "ls"), ("ran", "pytest -x")],
        [("edited", "app.py"), FAILS],
        [("edited", "app.py"), FAILS, PASSES],
        [("edited", "app.py"), ("ran", "pytest 2>&1 | tail -5")],
        [("edited", "app.py"), ("ran", "pytest tests/test_other.py")],
        [("edited", "app.py"), ("ran", "pytest --ignore app.py")],
        [("edited", "app.py"), *[("user", "Something else.")] * 25, PASSES],
    ],
)
def test_there_is_no_fix_unless_the_error_is_seen_to_go_after_a_change(tx, after):
    index(tx, FAILS, *after)
    assert find(tx) is None


@pytest.mark.parametrize("removed", range(4))
def test_a_fix_goes_with_any_item_that_it_quotes(tx, removed):
    keys = index(tx, FAILS, ("user", "It needs PyYAML."), ("edited", "pyproject.toml"), PASSES)
    assert find(tx).files == ["pyproject.toml"]
    items.remove(tx, [keys[removed]])
    assert tx.value("SELECT (SELECT count(*) FROM fixes) + (SELECT count(*) FROM fix_quotes)") == 0


def test_only_a_command_for_an_error_of_the_machine_counts_in_another_project(tx):
    error = "Cannot connect to the Docker daemon at unix:///var/run/docker.sock. Is the docker daemon running?"
    index(tx, ("failed", "docker build .", error), ("ran", "colima start"), ("ran", "docker build ."))
    index(tx, FAILS, ("edited", "app.py"), PASSES, session="edit")
    assert find(tx, error, where="blog").commands == ["colima start"]
    assert find(tx, where="blog") is None


def test_the_fix_of_the_most_sessions_wins_and_then_the_newest(tx):
    winners = []
    for time, command in enumerate(["uv sync", "pip install pyyaml", "uv sync", "poetry install"]):
        index(tx, FAILS, ("ran", command), PASSES, session=f"s{time}", time=time)
        winners += find(tx).commands
    assert winners == ["uv sync", "pip install pyyaml", "uv sync", "uv sync"]


@pytest.mark.parametrize("half", ["tuning", "held-out"])
def test_the_errors_of_many_tools_are_told_apart(half):
    figures = measure(DATA / f"{half}.txt")
    assert figures["right"] >= 0.9 * max(figures["shown"], figures["known"]) > 0, figures["mistakes"]


def test_a_missing_command_is_the_same_in_every_shell_and_after_much_output(tx):
    index(tx, ("failed", "just up", "zsh: command not found: just"), ("ran", "brew install just"), ("ran", "just up"))
    for line in ("/bin/sh: 1: just: not found", "bash: line 1: just: command not found"):
        assert find(tx, "a line of progress\n" * 5_000 + line).commands == ["brew install just"]
    assert find(tx, "/bin/sh: 1: jq: not found") is None
