"""Copilot CLI and VS Code run the same hook files, and Claude Code's as well."""

import json
from itertools import product

import pytest

from memwell.agents.hooks.registration import Registration, is_outranked, running_client
from memwell.clients.core.installation import Places
from memwell.clients.core.payload import Payload
from tests.support.agent import write
from tests.support.desk import desk

__all__ = ["desk"]

IN_COPILOT = {"COPILOT_CLI": "1", "COPILOT_PROJECT_DIR": "/shop"}
PAYLOADS = {
    "copilot": {"timestamp": "2026-01-01T00:00:00Z"},
    "vscode": {"timestamp": "2026-01-01T00:00:00Z", "transcript_path": "/w/GitHub.copilot-chat/transcripts/s.jsonl"},
    "claude": {"transcript_path": "/home/.claude/projects/p/s.jsonl"},
}
# Each file with the arguments that it may hold, and the agents that run it.
FILES = {
    ".copilot/hooks/memwell.json": (["--client copilot"], {"copilot", "vscode"}),
    "shop/.github/hooks/memwell.json": (["--client copilot --project"], {"copilot", "vscode"}),
    ".claude/settings.json": (["--client claude", ""], {"claude", "vscode"}),
    "shop/.claude/settings.json": (["--client claude --project", ""], {"claude", "copilot", "vscode"}),
    "plugin/hooks.json": (["--plugin"], {"claude", "copilot", "vscode"}),
}


@pytest.mark.parametrize("agent", PAYLOADS)
def test_one_hook_answers_in_any_mix_even_within_copilots_shell(tmp_path, agent):
    places = Places(tmp_path, tmp_path / "shop", IN_COPILOT)
    for mix in product(*([None, *choices] for choices, _ in FILES.values())):
        run = set()
        for (file, (_, agents)), arguments in zip(FILES.items(), mix, strict=True):
            hooks = {} if arguments is None else {"Stop": [{"command": f"memwell-hook {arguments}"}]}
            write(tmp_path / file, json.dumps({"hooks": hooks}))
            if hooks and agent in agents:
                run.add(Registration.of(arguments.split()))
        heard = {one: running_client(one, Payload(PAYLOADS[agent]), IN_COPILOT) for one in run}

        answers = [client.name for one, client in heard.items() if not is_outranked(one, client, places)]

        assert answers == ([agent] if run else []), mix


def test_codex_within_copilots_shell_is_still_codex():
    payload = Payload({"transcript_path": None, "model": "gpt"})

    assert running_client(Registration("codex"), payload, IN_COPILOT).name == "codex"


@pytest.mark.parametrize("scope", [[], ["--project"]])
def test_both_agents_share_one_file(desk, scope):
    folder = desk.project / ".github/hooks" if scope else desk.home / ".copilot/hooks"
    desk.init("--client=vscode", *scope)
    (file,) = folder.iterdir()
    written = file.read_bytes()

    desk.init("--client=copilot", *scope)

    assert [one.read_bytes() for one in folder.iterdir()] == [written]
    assert desk("uninstall").code == 0
    assert not file.exists()
