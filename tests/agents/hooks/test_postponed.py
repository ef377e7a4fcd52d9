"""Nothing is shown twice or lost, whichever events can carry text and however many hooks run at once."""

import os
import time

import pytest

from memwell import clients
from memwell.agents import hook
from memwell.agents.hooks import recall, routes
from memwell.agents.hooks.registration import Registration
from memwell.clients.core.events import Event
from memwell.storage.sqlite import spool_of
from tests.support.agent import problems, write

FIX = "On ECONNRESET from the registry, set the proxy."
QUESTION = "ECONNRESET from the registry, which proxy do I set?"


@pytest.fixture
def send(project, monkeypatch):
    """Cursor takes no text at a prompt or before a tool."""
    monkeypatch.setattr(recall, "_ASKING_SECONDS", 60)

    def send(kind, client="cursor", session="s", **fields):
        event = Event(kind, kind, session, cwd=str(project), **fields)
        return str(hook.respond(clients.named(client), event, Registration(client)) or "")

    return send


@pytest.fixture
def waiting(home):
    return lambda: list((home / ".mcp-memory/hooks/waiting").glob("*"))


@pytest.fixture
def receipts(db_path):
    return lambda: len(list(spool_of(db_path).glob("*.json")))


def edit(*paths):
    return {"action": "edit", "paths": paths}


def test_a_prompts_note_comes_once_and_is_on_record_only_then(send, remember, waiting, receipts):
    remember(FIX)
    assert (send("prompt", text=QUESTION), send("stop"), receipts()) == ("", "", 0)
    assert send("after_tool", session="another") == ""
    assert FIX in send("after_tool")
    assert (send("after_tool"), receipts(), waiting()) == ("", 1, [])


def test_many_calls_at_once_push_nothing_out(send, remember, project):
    remember(FIX)
    send("prompt", text=QUESTION)
    for number in range(7):
        remember(f"Team {number} owns this.", files=[str(write(project / f"f{number}.py", "").name)])
        assert send("before_tool", **edit(f"f{number}.py")) == ""
    shown = "".join(send("after_tool") for _ in range(7))
    assert [shown.count(text) for text in (FIX, *(f"Team {number} owns" for number in range(7)))] == [1] * 8


def test_a_waiting_prompt_is_masked_private_and_soon_gone(send, waiting):
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    for _ in range(5):
        send("prompt", text=f"Push with {token}")
    assert [(token in file.read_text(), file.stat().st_mode & 0o77) for file in waiting()] == [(False, 0)] * 2
    send("end")
    assert waiting() == []
    send("prompt", text=QUESTION)
    os.utime(waiting()[0], (time.time() - 4_000,) * 2)
    send("start", session="another")
    assert waiting() == []


@pytest.mark.parametrize("step", ["ask", "write_receipt"])
def test_a_hook_that_fails_loses_nothing(send, remember, monkeypatch, receipts, step):
    def fail(*_):
        raise OSError("The disk is full")

    remember(FIX)
    send("prompt", text=QUESTION)
    with monkeypatch.context() as patch:
        patch.setattr(routes, step, fail)
        with pytest.raises(OSError, match="full"):
            send("after_tool")
    assert (FIX in send("after_tool"), receipts()) == (True, 1)


@pytest.fixture
def meanwhile(monkeypatch):
    """Run another hook after this one has got its first answer."""

    def meanwhile(other):
        ask, replies = routes.ask, []

        def interrupted(*arguments):
            answer = ask(*arguments)
            monkeypatch.setattr(routes, "ask", ask)
            replies.append(other())
            return answer

        monkeypatch.setattr(routes, "ask", interrupted)
        return replies

    return meanwhile


def test_hooks_at_once_show_a_shared_note_once_and_each_its_own(send, remember, meanwhile, receipts):
    remember(FIX, files=["api"])
    remember("Finance signs off on the limit.", files=["api/refunds.py"])
    other = meanwhile(lambda: send("before_tool", "claude", **edit("api/orders.py")))
    reply = send("before_tool", "claude", **edit("api/refunds.py"))
    assert (FIX in other[0], FIX in reply, "Finance" in reply, receipts()) == (True, False, True, 2)


def test_hooks_at_once_answer_a_waiting_prompt_once(send, remember, meanwhile):
    remember(FIX)
    send("prompt", text=QUESTION)
    other = meanwhile(lambda: send("after_tool"))
    assert (send("after_tool"), FIX in other[0]) == ("", True)


def test_a_large_patch_is_held_once_and_then_brings_each_note_once(send, remember, project):
    write(project / "last.py", "")
    remember(FIX, files=["api"])
    remember("Ask finance first.", files=["api/refunds.py", "last.py"], hold=True)
    remember("The last is generated.", files=["last.py"], hold=True)
    remember("Keep the last short.", files=["last.py"])
    patch = edit(*(f"api/new{number}.py" for number in range(110)), "api/refunds.py", "last.py")
    held, passed = (send("before_tool", "claude", **patch) for _ in range(2))
    texts = ("deny", "Ask finance", "is generated", FIX, "Keep the last")
    assert [[reply.count(text) for text in texts] for reply in (held, passed)] == [[1, 1, 1, 0, 0], [0, 0, 0, 1, 1]]


def test_when_time_runs_out_what_was_found_is_shown_and_doctor_is_told(send, remember, monkeypatch, home):
    remember(FIX, files=["api"])
    monkeypatch.setattr(recall, "_ASKING_SECONDS", -1)
    assert FIX in send("before_tool", "claude", **edit("api/orders.py", "api/refunds.py"))
    assert "only 1 of the 2 files" in problems(home)[0]


def test_a_call_that_was_made_does_not_use_up_a_later_hold(send, remember):
    remember(FIX, trigger="npm")
    send("before_tool", action="command", text="npm ci")
    remember("Never publish by hand.", trigger="npm", hold=True)
    assert "held back" not in send("after_tool")
    assert "deny" in send("before_tool", action="command", text="npm ci")
