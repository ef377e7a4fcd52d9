"""A hook never shows an old fact without the newer note about it."""

import subprocess
import sys

OLD = "Booking logic lives in appointments/views.py."
CLOSE = "Extracted the booking logic into appointments/services/book.py; the views just call it."
COMMAND = "make release"


def shown(client):
    return client.run(COMMAND).get("additionalContext", "")


def test_a_close_newer_note_follows_and_claims_nothing(client, memory, remember):
    remember(OLD, trigger=COMMAND)
    remember("Booking confirmations are sent by email.")
    assert "conflicts" not in memory.store(CLOSE)
    text = shown(client)
    assert text.index(OLD) < text.index(CLOSE)
    assert "outdated" not in text
    assert "confirmations" not in text


def test_an_older_close_note_does_not_come_along(client, remember):
    remember(OLD)
    remember(CLOSE, trigger=COMMAND)
    text = shown(client)
    assert (CLOSE in text, OLD in text) == (True, False)


def test_a_change_that_was_imported_is_shown_too(client, memory, remember):
    remember("The pool size is 20.", trigger=COMMAND)
    memory.call(
        "memory_import", data=[{"content": "The pool size is now 50.", "scope": "project", "namespace": "shop"}]
    )
    memory.call("memory_consolidate")
    assert "is now 50" in shown(client)


def test_a_flagged_change_comes_first_and_takes_no_other_notes_place(client, remember):
    others = ["Sign the tag.", "Tell support first.", "Wait for a green build.", "Write the changelog."]
    old = remember("The oldest supported Python is 3.9", trigger=COMMAND)
    for other in others:
        remember(other, trigger=COMMAND)
    new = remember("We dropped 3.9; the minimum Python is 3.10")
    text = shown(client)
    assert text.index(f"[{new[:8]}") < text.index(f"[{old[:8]}")
    assert f"possibly outdated by {new[:8]}" in text
    assert all(other in text for other in others)


def test_a_muted_newer_note_stays_out(client, remember):
    remember(OLD, trigger=COMMAND)
    subprocess.run([sys.executable, "-m", "memwell", "recalls", "--mute", remember(CLOSE)], check=True)
    text = shown(client)
    assert (OLD in text, CLOSE in text) == (True, False)
