from contextlib import closing

import pytest

from memwell.errors import NotPermitted
from memwell.operations.archive.keeping import keep
from memwell.operations.core.caller import Caller
from memwell.operations.runtime import Runtime
from memwell.settings import SettingsSource
from tests.support.agent import repository
from tests.support.archive import add_commit, add_session


def test_a_hit_becomes_one_note_in_its_own_project(cli, home, monkeypatch):
    assert cli("archive", "keep", "commit:abcdef12").failed_with("There is no archive")
    shop = repository(home / "shop")
    monkeypatch.chdir(repository(home / "blog"))
    message = "Cap refunds at 500\n\nThe bank rejects more.\n\nSigned-off-by: Ann <ann@example.com>"
    commit = add_commit(home, shop, message, "api/refunds.py", "gone.py")
    hash = commit.removeprefix("commit:")

    note = cli("archive", "keep", hash[:8], "--json").json["memory"]
    assert note["content"] == f"Cap refunds at 500\n\nThe bank rejects more.\n\nFrom commit {hash}, 2026-03-01."
    assert (note["namespace"], note["source"], note["files"]) == ("shop", f"commit {hash}", ["api/refunds.py"])
    assert not note.get("hold")
    assert cli("archive", "keep", commit).out.startswith(f"Already kept as {note['id'][:8]}, in shop")
    changed = cli("archive", "keep", commit, "Refunds stop at 500.", "--tag", "bank", "--json").json["memory"]
    assert (changed["id"], changed["content"], changed["tags"]) == (note["id"], "Refunds stop at 500.", ["bank"])
    assert cli("archive", "keep", "commit:").failed_with("nothing with the id")


def test_a_kept_turn_brings_its_question_and_outlives_its_folder(cli, home):
    (old := home / "old-shop").mkdir()
    asked = [("user", "Why do orders get charged twice?"), ("agent", "Shall I look?")]
    answered = [("user", "yes"), ("agent", "The retry had no idempotency key."), ("edited", "api/orders.py")]
    _, second = add_session(home, old, "s1", asked, answered, agent="codex")
    old.rmdir()

    note = cli("archive", "keep", second, "--json").json["memory"]
    assert (note["title"], note["namespace"]) == ("Why do orders get charged twice?", "old-shop")
    assert note["content"].endswith("Answer: The retry had no idempotency key.\n\nFrom codex session s1, 2026-03-01.")
    with closing(Runtime(SettingsSource())) as runtime, pytest.raises(NotPermitted):
        runtime.run(keep, {"id": second}, Caller(is_remote=True))


def test_a_pin_keeps_other_projects_out_of_reach(cli, home, monkeypatch):
    shop = repository(home / "shop")
    commit = add_commit(home, shop, "Cap refunds at 500")
    for number in range(3):
        add_session(home, shop, f"s{number}", [("user", "use pnpm, not npm")], time=number)
    monkeypatch.chdir(repository(home / "blog"))
    assert cli("archive", "corrections", "--json").json["total"] == 1
    monkeypatch.setenv("MCP_API_NAMESPACE", "blog")
    assert cli("archive", "keep", commit).failed_with("nothing with the id")
    assert cli("archive", "corrections", "--json").json["total"] == 0
