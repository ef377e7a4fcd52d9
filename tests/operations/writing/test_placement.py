import subprocess

import pytest

from memwell import Memwell


def git(folder, *arguments):
    identity = ["-c", "user.name=Ana", "-c", "user.email=ana@example.com"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def repository(folder):
    folder.mkdir(parents=True)
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", f"Start {folder}")
    return folder


def place(memory, **fields):
    record = memory.store("Invoices go out on Fridays", **fields)["memory"]
    return record["scope"], record["namespace"]


@pytest.fixture
def open_in(monkeypatch, db_path):
    def open_in(folder):
        monkeypatch.chdir(folder)
        return Memwell(db_path)

    return open_in


@pytest.mark.parametrize(
    ("in_project", "defaults", "fields", "expected"),
    [
        (False, {}, {}, ("global", None)),
        (False, {}, {"scope": "team"}, ("team", None)),
        (False, {"scope": "team", "namespace": "acme"}, {}, ("team", "acme")),
        (True, {}, {}, ("project", "web")),
        (True, {"namespace": "auto"}, {"namespace": ""}, ("project", "web")),
        (True, {}, {"scope": "department"}, ("department", "web")),
        (True, {}, {"namespace": "shop"}, ("project", "shop")),
        (True, {"namespace": "acme"}, {}, ("project", "acme")),
        (True, {"scope": "global"}, {}, ("global", None)),
        (True, {"namespace": "acme"}, {"scope": "global"}, ("global", None)),
        (True, {"namespace": "acme"}, {"scope": "user"}, ("user", None)),
        (True, {}, {"scope": "user", "namespace": "ana"}, ("user", "ana")),
        (True, {"scope": "team", "namespace": "acme"}, {"scope": "project", "namespace": "shop"}, ("project", "shop")),
    ],
)
def test_the_call_wins_then_the_config_then_the_project(
    home, configure, open_in, in_project, defaults, fields, expected
):
    configure(defaults=defaults)
    with open_in(repository(home / "web") if in_project else home) as memory:
        assert place(memory, **fields) == expected
        document = memory.get(memory.ingest("A runbook for restarts", **fields)["parent_id"])["memory"]
    assert (document["scope"], document["namespace"]) == expected


def test_a_worktree_shares_memory_and_a_namesake_does_not(home, open_in):
    acme, blog = repository(home / "acme" / "web"), repository(home / "blog" / "web")
    git(acme, "worktree", "add", home / "hotfix")
    places = []
    for folder in acme, blog, home / "hotfix", blog:
        with open_in(folder) as memory:
            places.append(place(memory))
    assert places[0] == places[2] == ("project", "web")
    assert places[1] == places[3] != places[0]


def test_the_current_project_breaks_a_tie_and_hides_nothing(home, open_in):
    with open_in(repository(home / "web")) as memory:
        own = memory.store("Invoices go out on Fridays")["memory"]["id"]
        other = memory.store("Invoices go out on Fridays", namespace="blog")["memory"]["id"]
        assert [hit["id"] for hit in memory.search("invoices")["results"]] == [own, other]


def test_an_import_is_not_placed_by_the_defaults(memory, configure, load, read):
    configure(defaults={"scope": "team", "namespace": "acme"})
    load([{"id": "a", "content": "Invoices go out on Fridays"}])
    assert (read("a")["scope"], read("a")["namespace"]) == ("global", None)
    assert memory.search("invoices")["total"] == 1


def test_a_changed_config_applies_at_the_next_call(memory, configure):
    assert place(memory) == ("global", None)
    path = configure(defaults={"scope": "team", "namespace": "acme"})
    assert place(memory) == ("team", "acme")

    path.write_text("{broken")
    result = memory.store("Lunch is at noon")
    assert result["memory"]["namespace"] == "acme"
    assert "not valid JSON" in result["warnings"][0]


def test_the_config_can_move_the_database_while_it_is_open(configure, tmp_path):
    configure(storage={"db_path": str(tmp_path / "first.db")})
    with Memwell() as memory:
        memory.store("Invoices go out on Fridays")
        configure(storage={"db_path": str(tmp_path / "second.db")})
        assert memory.list()["total"] == 0
        configure(storage={"db_path": str(tmp_path / "first.db")})
        assert memory.list()["total"] == 1
