"""From a real agent's session to a stored note: its hooks leave a job, and the worker has the same agent review it."""

import json
import os
import time

from memwell import Memwell, journal
from memwell.agents.hooks.capture import jobs_folder
from tests.clients.drivers.gemini import DRIVER

TALK = "We talked at length about how invoices are numbered. " * 12
LEARNED = "Invoice numbers come from one sequence per country, because the tax office demands it."


def test_what_a_session_taught_is_stored(rig, monkeypatch):
    rig.add(DRIVER)
    rig.memwell("init", "--yes", "--client=gemini")
    DRIVER.approve(rig)
    rig.run(DRIVER, TALK)
    # The worker that the session's end started has ended with its namespace, so a later one catches up.
    for file in (*jobs_folder(rig.home).iterdir(), *rig.home.glob(".gemini/tmp/*/chats/*")):
        os.utime(file, (time.time() - 3_600,) * 2)
    answer = {"learnings": [{"category": "decision", "title": "Invoice numbers", "content": LEARNED}]}
    worker = [str(rig.programs / "python"), "-m", "memwell.agents.worker"]

    run = rig.beside_model(worker, [], DRIVER.say(json.dumps(answer)))

    assert [(one["outcome"], one["stored"]) for one in journal.read(journal.reviews_path(rig.home))] == [("ok", 1)]
    assert f"Developer: {TALK}".strip() in run.shown(0)
    monkeypatch.chdir(rig.project)
    with Memwell(rig.home / ".mcp-memory/memory.db") as memory:
        assert [(note["content"], note["namespace"]) for note in memory.list()["items"]] == [(LEARNED, "shop")]
