"""Two homes and one server: what one person learns reaches the other's agent."""

from tests.support.agent import Client, git, problems, repository
from tests.support.desk import Desk
from tests.support.team import team_server

LESSON = "Stripe webhooks are verified with the signing secret from Vault, and rejected after five minutes."
RULE = "Never run ./deploy.sh by hand, since the release pipeline does it."


def test_one_persons_lesson_and_rule_reach_anothers_agent(tmp_path, monkeypatch, capsys):
    origin = repository(tmp_path / "shop")
    for name in ("ana", "ben"):
        git(tmp_path, "clone", origin, f"{name}-checkout")
        git(tmp_path / f"{name}-checkout", "remote", "set-url", "origin", "https://git.example.com/acme/shop.git")

    def sit_down(name):
        desk = Desk(tmp_path / name, monkeypatch, capsys)
        monkeypatch.chdir(tmp_path / f"{name}-checkout")
        monkeypatch.setenv("MEMORY_MCP_TOKEN", server.key(name, "company", "shop"))
        desk.init("--remote", server.url, "--no-review-on-stop")
        return desk

    with team_server(str(tmp_path / "team.db")) as server:
        ana = sit_down("ana")
        assert ana("add", LESSON).code == ana("add", RULE, "--trigger", "./deploy.sh", "--hold").code == 0

        ben = sit_down("ben")
        assert "Stripe webhooks" in ben("search", "signing secret").out
        agent = Client(tmp_path / "ben-checkout", "--client", "claude")
        shown = agent.prompt("Why are the Stripe webhooks rejected when their signing secret is verified?")
        assert LESSON in shown, problems(ben.home)
        assert "by ana" in shown
        held = agent.run("./deploy.sh")
        assert (held["permissionDecision"], RULE in held["permissionDecisionReason"]) == ("deny", True)
        assert problems(ben.home) == []

    assert Client(tmp_path / "ben-checkout", "--client", "claude").run("./deploy.sh")["permissionDecision"] == "deny"
    assert ben("add", "The server is down.").code != 0
    assert not list(tmp_path.glob("*/*/.mcp-memory/memory.db"))

    assert ben("uninstall").code == 0
    kept = (file for file in (ben.home / ".mcp-memory").rglob("*") if file.is_file())
    assert [file for file in kept if RULE.encode() in file.read_bytes()] == []
