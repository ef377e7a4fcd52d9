"""Notes that are tied to code, and the receipts of the hooks that show them."""

import pytest

from memwell.recall.frame import tokens
from memwell.storage.sqlite import spool_of
from tests.support.agent import Client, repository, write

RULE = "Refunds need a second approver."


@pytest.fixture(autouse=True)
def project(home, tmp_path, monkeypatch):
    folder = repository(tmp_path / "shop")
    monkeypatch.chdir(folder)
    return folder


def test_ties_are_added_shown_and_cleared(cli, add):
    id = add(RULE, "--file", "api/refunds.py", "--file", "*.sql", "--trigger", "git push*", "--hold")
    shown = " ".join(cli("show", id).out.split())
    assert "Files api/refunds.py, *.sql Trigger git push* Hold yes" in shown
    assert "Code unchanged" in shown
    assert cli("edit", id, "--json", "--title", "Refunds").json["memory"]["hold"]
    assert "hold" not in cli("edit", id, "--json", "--no-hold").json["memory"]
    assert not {"files", "trigger"} & cli("edit", id, "--json", "--file", "", "--trigger", "").json["memory"].keys()
    assert cli("add", RULE, "--file", "../x").failed_with("not within the project")


def test_show_and_search_say_when_the_code_has_changed(cli, add, project):
    id = add(RULE, "--file", "api")
    assert "code" not in cli("search", "refunds").out
    write(project / "api" / "refunds.py", "LIMIT = 900")
    assert "changed: api/refunds.py" in cli("show", id).out
    assert f"[code changed: api/refunds.py] {RULE}" in cli("search", "refunds").out
    assert "[code changed: api/refunds.py]" in cli("search", "refunds", "--explain").out


def test_every_injection_leaves_one_receipt(cli, add, project, db_path):
    assert "No hook has shown" in cli("recalls").err
    id, client = add(RULE, "--file", "api"), Client(project)
    text = client.read("api/refunds.py")
    client.read("api/orders.py")
    write(spool_of(db_path) / "damaged.json", "[")
    (receipt,) = cli("recalls", "--json").json["recalls"]
    assert (receipt["hook"], receipt["session"], receipt["tokens"]) == ("PreToolUse", client.session, tokens(text))
    assert [(one["id"], one["reason"]) for one in receipt["memories"]] == [(id, "tied to api")]
    run = cli("recalls")
    assert f"{RULE} (tied to api)" in run.out
    assert f"1 injection, about {tokens(text)} tokens" in run.err
    assert cli("recalls", "--json", "--namespace", "blog").json["recalls"] == []
    assert list(spool_of(db_path).iterdir()) == []


def test_an_erased_note_leaves_nothing_in_the_receipts(cli, add, project):
    id = add(RULE)
    assert Client(project).prompt("Do refunds need a second approver?")
    cli("delete", id)
    assert "approv" not in cli("recalls", "--json").out
    assert list(project.parent.glob(".*-receipts/*")) == []


def test_a_muted_note_is_left_to_searches(cli, add, found, project):
    id = add(RULE, "--trigger", "make", "--hold")
    assert cli("recalls", "--mute", id[:8]).code == 0
    client = Client(project)
    assert RULE not in client.start()
    assert (client.prompt(RULE), client.run("make")) == ("", {})
    assert found("refunds") == [id]
    cli("recalls", "--unmute", id)
    assert client.run("make")["permissionDecision"] == "deny"
    assert cli("recalls", "--mute", "unknown").failed_with("not found")
    assert cli("recalls", "--mute", id, "--unmute", id).failed_with("not both")
