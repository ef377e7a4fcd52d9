"""The command line of someone who has joined a team."""

import json
from contextlib import ExitStack, closing

import pytest
from starlette.testclient import TestClient

from memwell.cli.app import COMMANDS
from memwell.http.server import create_app
from memwell.operations.runtime import Runtime
from memwell.team import transport
from tests.support.agent import repository, write
from tests.support.team import git, join, team_server

RULE = "Deploys to production need a green smoke test, because the last two broke the checkout."
TASTE = "I like commit messages in the imperative mood, without any emoji."
OLDER = "The invoice job in billing.py must run after midnight, or yesterday's orders are missed."


@pytest.fixture
def project(tmp_path, monkeypatch):
    folder = repository(tmp_path / "shop")
    write(folder / "billing.py", "def invoice(): ...\n")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def server(tmp_path, project):
    with ExitStack() as stack:
        running = stack.enter_context(team_server(tmp_path / "server.db"))
        running.stop = stack.close
        yield running


@pytest.fixture
def sent(monkeypatch):
    """The bodies of the requests to the server."""
    bodies, post = [], transport.post

    def noting(team, path, body, **options):
        bodies.append(json.dumps(body))
        return post(team, path, body, **options)

    monkeypatch.setattr(transport, "post", noting)
    return bodies


def test_every_command_uses_the_server_or_says_that_it_needs_the_database(
    cli, add, server, home, project, db_path, tmp_path, sent
):
    join(home, server.url, server.key("ann", "shop", "docs"))
    walked = set()

    def says(command, *arguments, code=0):
        run = cli(*command.split(), *arguments)
        assert run.code == code, run
        walked.add(command)
        return run.out + run.err

    assert server.url in says("add", RULE, "--tag", "deploy")
    id = cli("list", "--json").json["items"][0]["id"][:8]
    assert f"[team, ann] {RULE}" in says("search", "what does a deploy need?")
    assert ("Pinned 1" in says("pin", id), "Unpinned 1" in says("unpin", id)) == (True, True)
    assert "Everyone with access to docs" in says("move", id, "--to", "docs", "--yes")
    assert "Moved 1 memory to docs" in says("undo")
    assert f"[team, ann] {RULE}" in says("list")
    assert f"version 4 on {server.url}" in says("edit", id, "--title", "Smoke test")
    assert f"team on {server.url}" in says("show", id)
    assert "Forgot" in says("forget", id)
    assert "is live" in says("forget", "--undo", id)
    assert "deploy" in says("tags")
    assert ("No entity" in says("entities"), "too few" in says("themes")) == (True, True)
    assert "No tags mean the same" in says("tags", "apply")
    assert "Nothing to review" in says("review")
    assert "No hook has shown" in says("recalls")
    assert "Already shared" in says("share", id)
    assert server.url in says("stats")

    write(project / "runbook.md", "# Outages\n\nRestart the queue before the workers.\n")
    assert server.url in says("ingest", project / "runbook.md")
    assert "unchanged" in says("ingest", project / "runbook.md")
    assert "Exported 2 memories" in says("export", "--out", tmp_path / "all.json")
    assert "0 imported, 2 skipped" in says("import", tmp_path / "all.json")
    write(tmp_path / "more.json", json.dumps({"version": "1.0.0", "memories": [{"content": OLDER}]}))
    assert "1 imported" in says("import", tmp_path / "more.json", "--namespace", "docs")
    assert OLDER in says("list", "--namespace", "docs")
    assert "Deleted" in says("delete", id)

    git(project, "add", ".")
    git(project, "commit", "-m", "Round invoice totals half up\n\nThe tax office refuses banker's rounding.")
    says("archive")
    assert "commit" in says("archive status")
    commit = cli("search", "rounding of totals", "--within", "all", "--json").json["results"][0]
    assert (commit["kind"], commit["from"]) == ("commit", "personal")
    assert "banker's rounding" in says("show", commit["id"])
    assert not any("banker" in body for body in sent)
    assert f"in shop on {server.url}" in says("archive keep", commit["id"])
    assert "No correction is waiting" in says("archive corrections")
    says("archive forget", "--all", "--yes")
    says("archive exclude", project, "--yes")
    assert "only your personal notes" in says("consolidate")

    vault = tmp_path / "vault"
    for command, *arguments in (
        *(["backup"], ["restore", tmp_path / "all.json"], ["migrate"], ["reindex"], ["reembed"]),
        *(["keys list"], ["keys revoke", id], ["keys create", "--principal", "bob", "--namespaces", "shop"]),
        ["copy", "--to", tmp_path / "copy.db"],
        *([name, "--vault", vault] for name in ("sync", "rebuild", "watch", "vault-init")),
        ["export-graph", "--out", vault],
    ):
        assert f"needs the database itself, and the team's is on {server.url}" in says(command, *arguments, code=1)
    assert not db_path.exists()
    assert not vault.exists()
    assert not any(str(tmp_path) in body for body in sent)
    # These use no notes, or have tests of their own.
    others = {"ui", "serve", "git-setup", "merge-graphs", "merge-notes", *COMMANDS["Getting started"]}
    assert walked | others == {name for group in COMMANDS.values() for name in group}


def test_personal_notes_are_found_beside_the_teams_and_stay_here_until_they_are_shared(cli, add, server, home, sent):
    older = add(OLDER, "--trigger", "make invoices*", "--hold", "--recall-when", "orders are missing from a bill")
    join(home, server.url, server.key("ann", "shop"))
    rule = add(RULE)
    kept = cli("add", "--personal", "--json", TASTE)
    taste = kept.json["memory"]["id"]
    assert "stays on this machine" in kept.err

    def hits(*arguments):
        return [(hit["id"], hit["from"]) for hit in cli("search", "--json", *arguments).json["results"]]

    assert hits("how to word a commit message")[0] == (taste, "personal")
    assert hits("when does the invoice job run?")[0] == (older, "personal")
    ranked = hits("what does a deploy need?")
    assert ranked[0] == (rule, "team")
    assert hits("what does a deploy need?", "--offset", 1, "--limit", 1) == ranked[1:2]
    assert [item["id"] for item in cli("list", "--json").json["items"]] == [taste, rule, older]
    assert [item["id"] for item in cli("list", "--json", "-n", 1, "--offset", 1).json["items"]] == [rule]

    assert cli("edit", taste[:8], "--content", f"{TASTE} No full stop.").code == 0
    assert len(cli("show", taste[:8], "--json").json["history"]) == 1
    assert cli("add", "Emoji are fine after all.", "--supersedes", taste).failed_with("is a personal note")
    assert not any(word in body.lower() for body in sent for word in ("emoji", "midnight"))

    assert "access to the namespace shop" in cli("share", older[:8]).out
    again = cli("share", older[:8], "--json").json
    theirs = again["memory"]
    assert not again["shared"]
    assert (theirs["files"], theirs["trigger"], theirs["hold"]) == (["billing.py"], "make invoices*", True)
    assert theirs["recall_when"] == ["orders are missing from a bill"]
    found = dict(hits("when does the invoice job run?"))
    assert found[theirs["id"]] == "team"
    assert older not in found

    server.stop()
    alone = cli("search", "how to word a commit message")
    assert f"[personal] {TASTE}" in alone.out
    assert "Only personal notes are shown" in alone.err
    assert cli("share", taste).failed_with("cannot be reached")
    assert cli("delete", taste[:8]).code == 0
    assert cli("search", "how to word a commit message").failed_with("cannot be reached")
    assert cli("list").failed_with("cannot be reached")


def test_the_dashboard_shows_the_teams_notes_only_to_who_has_the_token_of_this_run(cli, add, server, home, monkeypatch):
    key = server.key("ann", "shop")
    join(home, server.url, key)
    id, sources = add(RULE), []

    def serve(source, on_listening, own_token):
        sources.extend([source, own_token])
        on_listening("http://127.0.0.1:1")

    monkeypatch.setattr("memwell.http.server.serve", serve)
    said = cli("ui", "--no-browser").err
    assert server.url in said
    assert key not in said
    signed_in = {"Authorization": f"Bearer {said.partition('/#token=')[2].split()[0]}"}
    with closing(Runtime(sources[0])) as runtime:
        browser = TestClient(create_app(runtime, sources[0].http(), own_token=sources[1]), base_url="http://127.0.0.1")
        assert browser.get("/api/dashboard/memories").status_code == 401
        notes, choices = (browser.get(f"/api/dashboard/{path}", headers=signed_in) for path in ("memories", "choices"))
    assert [card["id"] for card in notes.json()["items"]] == [id]
    assert (choices.json()["server"], choices.json()["principal"]) == (server.url, "ann")
    assert key not in notes.text + choices.text
