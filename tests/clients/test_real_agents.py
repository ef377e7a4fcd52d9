"""Every agent that has a driver, run for real after `init`. The assertions are on what its model was sent."""

from importlib import import_module
from pathlib import Path

import pytest

from memwell import Memwell, clients
from memwell.clients.core.installation import Places
from memwell.clients.core.transcripts import Reading
from tests.support.agent import repository, write

_MODULES = [import_module(f"tests.clients.drivers.{file.stem}") for file in Path(__file__).parent.glob("drivers/*.py")]
DRIVERS = sorted((module.DRIVER for module in _MODULES if hasattr(module, "DRIVER")), key=lambda driver: driver.name)

FITTING = "Stripe webhooks are verified with the signing secret from Vault, and rejected after five minutes."
RULE = "Never run ./deploy.sh by hand, since the release pipeline does it."
FIX = "For `ConnectionRefusedError: ledger socket is not listening`, start the ledger with make ledger-up."
TIED = "Refunds above the limit need a second approver."


def set_up(rig, *drivers):
    for driver in drivers:
        rig.add(driver)
    # Without a briefing, a note can reach the model only at the moment that is being tested.
    write(rig.home / ".mcp-memory/config.json", '{"hooks": {"start_tokens": 0}}')
    rig.memwell("init", "--yes", "--no-review-on-stop", *(f"--client={driver.name}" for driver in drivers))
    for driver in drivers:
        driver.approve(rig)


@pytest.mark.parametrize("driver", DRIVERS, ids=lambda driver: driver.name)
def test_an_agent_gets_the_right_note_at_each_moment(rig, driver, monkeypatch):
    set_up(rig, driver)
    monkeypatch.chdir(rig.project)
    with Memwell(rig.home / ".mcp-memory/memory.db") as memory:
        memory.store(FITTING)
        memory.store(RULE, trigger="./deploy.sh", hold=True)
        memory.store(FIX)
        memory.store(TIED, files=["api/refunds.py"])
    write(rig.project / "deploy.sh", "#!/bin/sh\ntouch deployed\n").chmod(0o755)
    write(
        rig.project / "check.sh", "#!/bin/sh\necho 'ConnectionRefusedError: ledger socket is not listening'\nexit 3\n"
    )
    prompt = "Why are the Stripe webhooks rejected when their signing secret is verified?"
    commands = "./deploy.sh", "sh check.sh", "cat api/refunds.py"

    run = rig.run(driver, prompt, *map(driver.shell, commands))

    assert driver.offers(run.requests[0], "memory_search")
    for number, note in enumerate((FITTING, RULE, FIX, TIED)):
        assert [run.shown(n).count(note) for n in range(4)] == [0] * number + [1] * (4 - number), note
    assert not (rig.project / "deployed").exists()

    unrelated = rig.run(driver, "Write a haiku about autumn leaves")

    assert "memwell-recall" not in unrelated.shown(0)

    client = clients.named(driver.name)
    readings = {one: Reading() for one in client.transcripts(Places(rig.home, rig.project, rig.environ))}
    sessions = {one: list(client.read(one, reading)) for one, reading in readings.items()}
    (transcript,) = (one for one, turns in sessions.items() if turns and turns[0].text == prompt)
    turns = sessions[transcript]
    assert readings[transcript].folder == str(rig.project)
    assert [(turn.text, turn.is_users) for turn in turns if turn.kind == "said"] == [(prompt, True), ("Done.", False)]
    assert [turn.text for turn in turns if turn.kind == "ran"] == ["cat api/refunds.py"]
    (failed,) = (turn for turn in turns if turn.kind == "failed")
    assert (failed.text, "ledger socket" in failed.output, "ledger-up" in failed.output) == ("sh check.sh", True, False)


def test_a_note_that_one_agent_stores_reaches_the_next(rig):
    set_up(rig, *DRIVERS)
    # As if each had been started from the shell of a Claude Code session in another project.
    rig.environ["CLAUDE_PROJECT_DIR"] = str(repository(rig.home / "blog"))
    subjects = ("invoice exporter", "thumbnail resizer", "newsletter scheduler", "tax calculator")
    notes = [f"The {subject} retries {7 + n} times before it gives up." for n, subject in enumerate(subjects)]

    for number, driver in enumerate(DRIVERS):
        prompt = f"How many times does the {subjects[number - 1]} retry before it gives up?"
        run = rig.run(driver, prompt, driver.memory_tool("memory_store", {"content": notes[number]}))

        assert (notes[number - 1] in run.shown(0)) == (number > 0), driver.name
