import json
import os
import subprocess
from contextlib import closing
from pathlib import Path

import apsw
import pytest

from memwell import Memwell


@pytest.fixture(autouse=True)
def identity(home, monkeypatch):
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(home / ".gitconfig"))
    (home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.org\n[init]\ndefaultBranch = main\n")


def git(folder, *arguments):
    done = subprocess.run(["git", *map(str, arguments)], cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "rebuild failed" not in done.stderr
    return done.stdout


class Clone:
    """A vault with a database of its own."""

    def __init__(self, cli, folder):
        self.cli, self.folder = cli, folder

    def run(self, *arguments):
        return self.cli(*arguments, "--db", self.folder.with_suffix(".db"))

    def vault(self, *arguments):
        return self.run(*arguments, "--vault", self.folder)

    def load(self, namespace="shop", **contents):
        file = self.folder.with_suffix(".json")
        file.write_text(
            json.dumps([{"id": id, "content": text, "namespace": namespace} for id, text in contents.items()])
        )
        assert self.run("import", file).code == 0

    def share(self):
        assert self.vault("sync").code == 0
        git(self.folder, "add", "-A")
        git(self.folder, "commit", "-m", "Share")

    def memories(self):
        return {memory["id"]: memory["content"] for memory in self.run("export").json["memories"]}


@pytest.fixture
def one(cli, tmp_path):
    clone = Clone(cli, tmp_path / "one")
    clone.load(a="Refunds need approval", b="Backups run at night")
    clone.load("diary", p="A private matter")
    assert "shop" in clone.vault("vault-init", "--namespaces", "shop").out
    clone.share()
    return clone


def test_two_clones_come_to_agree_and_an_old_branch_loses_nothing(cli, one, tmp_path):
    git(one.folder, "branch", "old")
    git(tmp_path, "clone", one.folder, "two")
    two = Clone(cli, tmp_path / "two")
    assert two.vault("vault-init").code == two.vault("rebuild").code == 0
    one.load(c="Invoices go out monthly")
    assert one.run("edit", "a", "--content", "Refunds need two approvals").code == 0
    one.share()
    two.load(d="The cache holds an hour")
    assert two.run("forget", "b").code == 0
    two.share()
    git(two.folder, "pull", "--no-edit")
    git(one.folder, "pull", two.folder, "main")
    agreed = {"a": "Refunds need two approvals", "c": "Invoices go out monthly", "d": "The cache holds an hour"}
    assert two.memories() == agreed
    assert one.memories() == agreed | {"p": "A private matter"}

    git(one.folder, "checkout", "old")
    assert one.memories()["a"] == agreed["a"]
    git(one.folder, "checkout", "main")
    assert one.memories() == agreed | {"p": "A private matter"}
    assert git(one.folder, "status", "--porcelain") == ""
    assert "private" not in git(one.folder, "log", "--all", "--patch")


@pytest.fixture
def two(cli, one, tmp_path):
    git(tmp_path, "clone", one.folder, "two")
    clone = Clone(cli, tmp_path / "two")
    assert clone.vault("vault-init").code == clone.vault("rebuild").code == 0
    return clone


def cases_of(clone):
    with closing(apsw.Connection(str(clone.folder.with_suffix(".db")))) as connection:
        return [kind for (kind,) in connection.execute("SELECT kind FROM cases")]


def test_a_correction_outlives_a_later_forgetting_in_another_clone(one, two):
    assert two.run("edit", "a", "--content", "Refunds need two approvals").code == 0
    two.share()
    assert one.run("forget", "a").code == 0
    one.share()
    git(two.folder, "pull", "--no-edit")
    git(one.folder, "pull", two.folder, "main")
    for clone in (one, two):
        assert clone.memories()["a"] == "Refunds need two approvals"
        assert cases_of(clone) == ["forgotten_and_edited"]
    two.share()
    assert [path.parent.name for path in two.folder.rglob("a.md")] == ["shop"]


def test_git_merges_a_note_by_field_and_leaves_a_clash_to_be_resolved(one, two):
    assert one.run("edit", "a", "--content", "Refunds need two approvals").code == 0
    one.share()
    with Memwell(two.folder.with_suffix(".db")) as memory:
        memory.update("a", tags=["money"])
    two.share()
    git(two.folder, "pull", "--no-edit")
    with Memwell(two.folder.with_suffix(".db")) as memory:
        merged = memory.get("a")["memory"]
    assert (merged["content"], merged["tags"], cases_of(two)) == ("Refunds need two approvals", ["money"], [])

    for clone, hour in ((one, "noon"), (two, "dawn")):
        assert clone.run("edit", "b", "--content", f"Backups run at {hour}").code == 0
        clone.share()
    pulled = subprocess.run(["git", "pull", "--no-edit"], cwd=two.folder, capture_output=True, check=False)
    assert pulled.returncode == 1
    conflicted = (two.folder / "shop" / "b.md").read_text()
    assert all(part in conflicted for part in ("<<<<<<<", "at dawn", "at noon"))


def test_a_commit_from_before_the_clone_overwrites_nothing(cli, one, tmp_path):
    assert one.run("edit", "a", "--content", "Refunds need two approvals").code == 0
    one.share()
    git(tmp_path, "clone", one.folder, "late")
    late = Clone(cli, tmp_path / "late")
    assert late.vault("vault-init").code == late.vault("rebuild").code == 0
    git(late.folder, "checkout", "HEAD~1")
    assert late.memories()["a"] == "Refunds need two approvals"


def test_a_link_that_no_note_states_comes_back_from_the_graph_file(cli, one, tmp_path):
    with Memwell(one.folder.with_suffix(".db")) as memory:
        insight = {"insight": "Routine work is scheduled", "source_ids": ["b"], "namespace": "shop"}
        memory.call("memory_reflect", mode="store", **insight)
    one.share()
    git(tmp_path, "clone", one.folder, "two")
    two = Clone(cli, tmp_path / "two")
    assert two.vault("vault-init").code == two.vault("rebuild").code == 0

    def links(clone):
        assert clone.run("export-graph", "--namespace", "shop").code == 0
        graph = json.loads(Path("memory-graph.json").read_bytes())
        return [(link["source"], link["target"], link["relation"], link["confidence"]) for link in graph["links"]]

    assert links(two) == links(one)
    assert [link[1:3] for link in links(two)] == [("b", "derived_from")]


def test_a_hand_edit_is_kept_and_read_once_the_manifest_is_gone(one):
    note = one.folder / "shop" / "a.md"
    note.write_text(note.read_text().replace("approval", "a signature"))
    assert "delete .memory/manifest.json" in one.vault("sync").err
    assert one.vault("rebuild").failed_with("VaultIntegrityError")
    (one.folder / ".memory" / "manifest.json").unlink()
    assert one.vault("rebuild").code == 0
    assert one.memories()["a"] == "Refunds need a signature"


def test_erasing_clears_the_graph_file(one):
    assert one.run("delete", "a").code == 0
    graph = json.loads((one.folder / ".memory" / "graph.json").read_text())
    assert [memory["content"] for memory in graph["memories"] if memory["valid_to"]] == [""]
    assert not (one.folder / "shop" / "a.md").exists()


def test_vault_init_adds_to_what_is_there_once(cli, home):
    git(home, "init", "vault")
    hook = home / "vault" / ".git" / "hooks" / "post-merge"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text("#!/bin/sh\necho mine\n")
    for _ in range(2):
        assert cli("vault-init", "--vault", "vault", "--namespaces", "shop").code == 0
    assert (hook.read_text().count("echo mine"), hook.read_text().count("rebuild --vault")) == (1, 1)


def test_hooks_that_other_repositories_use_are_left_alone(cli, home):
    git(home, "config", "--global", "core.hooksPath", home / "hooks")
    assert "left alone" in cli("vault-init", "--vault", "vault", "--namespaces", "shop").err
    assert not (home / "hooks").exists()


def test_the_graph_file_holds_one_project(one, home):
    assert one.run("export-graph").failed_with("--namespace")
    assert one.run("export-graph", "--namespace", "shop", "--json").json["memories"] == 2
    before = (home / "memory-graph.json").read_bytes()
    (home / "cut.json").write_text("{")
    assert one.cli("merge-graphs", "memory-graph.json", "cut.json", "memory-graph.json").failed_with("cut.json")
    assert (home / "memory-graph.json").read_bytes() == before


def test_git_setup_is_repeatable(cli, home):
    git(home, "init")
    assert cli("git-setup").code == cli("git-setup").code == 0
    assert (home / ".gitattributes").read_text() == "memory-graph.json merge=memory-union\n"


@pytest.mark.parametrize("command", ["sync", "rebuild", "vault-init", "watch"])
def test_without_a_vault_the_commands_say_how_to_name_one(cli, command):
    assert cli(command).failed_with("--vault")
