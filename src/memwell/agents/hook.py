"""`memwell-hook`. It takes its event from standard input, keeps to a deadline, and always exits with 0.

It runs on every prompt and many tool calls, so each event imports only what it needs.
"""

import _thread
import gc
import json
import os
import sys
import time
from pathlib import Path

from memwell.agents.hooks.registration import Registration, is_outranked, running_client
from memwell.clients.core.client import Client
from memwell.clients.core.events import Event
from memwell.clients.core.installation import Places
from memwell.clients.core.payload import Payload, read_payload

_DEADLINE_SECONDS = 3.0
# Claude Code gives all hooks together one and a half seconds there.
_DEADLINE_AT_SESSION_END = 1.2

_CAPTURING = ("start", "compact", "stop", "end")
_RECALLING = ("start", "prompt", "before_tool", "after_tool", "failure", "compact", "end")


def main() -> None:
    if not {"--help", "-h", "help"}.isdisjoint(sys.argv[1:]):
        print("Clients run this program, with an event as JSON on standard input. `memwell init` sets that up.")
        return
    gc.disable()
    started, event = time.monotonic(), Event("start", "unknown")

    def watch() -> None:
        time.sleep(_DEADLINE_AT_SESSION_END)
        if event.kind != "end":
            time.sleep(_DEADLINE_SECONDS - _DEADLINE_AT_SESSION_END)
        _leave(event.name, f"It gave up after {time.monotonic() - started:.1f} seconds.")

    _thread.start_new_thread(watch, ())
    try:
        registration = Registration.of(sys.argv[1:])
        if heard := understand(read_payload(0), registration):
            client, event = heard
            if reply := respond(client, event, registration):
                with os.fdopen(1, "wb") as stdout:
                    stdout.write(json.dumps(reply).encode())
    except BaseException as error:  # noqa: BLE001 - whatever happens, the agent must not be disturbed
        from memwell.errors import MemwellError

        _leave(event.name, str(error) if isinstance(error, MemwellError) else f"{type(error).__name__}: {error}")
    # Nothing is left to flush, and tearing the interpreter down takes a tenth of the whole run.
    os._exit(0)


def understand(payload: Payload, registration: Registration) -> tuple[Client, Event] | None:
    """None for an event that Memwell has no use for, and for any event of its own review."""
    if os.environ.get("MCP_MEMORY_REVIEW_IN_PROGRESS") == "1":
        return None
    client = running_client(registration, payload, os.environ)
    if event := client.event(payload):
        return client, event
    if not payload.text("hook_event_name", "hookEventName"):
        _note("unknown", "The input named no event that Memwell handles.")
    return None


def respond(client: Client, event: Event, registration: Registration) -> dict[str, object] | None:
    """What to print, if there is anything to say."""
    from memwell.agents.hooks.folder import settings_for

    source = settings_for(client, event)
    settings, workspace = source.current_with_workspace()
    places = Places(settings.home, workspace.root or source.start, source.environ)
    if settings.is_reviewing or is_outranked(registration, client, places):
        return None
    for problem in settings.problems if event.kind == "start" else ():
        _note(event.name, problem)
    # The worker that learns from a transcript is not given PostgreSQL's URL.
    if event.kind in _CAPTURING and not settings.postgres_store:
        from memwell.agents.hooks import capture

        capture.note(client, event, source, places)
    if event.kind in ("start", "end") or (event.kind == "stop" and "end" not in client.events.values()):
        from memwell.agents.archiving import start_if_due

        start_if_due(source)
    if event.kind == "after_tool" and event.action == "search":
        from memwell.agents.hooks.tracking import track_search

        track_search(event, settings)
    if event.kind in _RECALLING and "db_path" not in settings.unknown_fields:
        from memwell.agents.hooks.recall import Recall

        return Recall(client, event, settings, workspace, places).reply()
    return None


def _note(event: str, problem: str) -> None:
    from memwell import journal

    journal.note_hook_problem(Path.home(), event, problem)


def _leave(event: str, problem: str) -> None:
    try:
        _note(event, problem)
    finally:
        os._exit(0)
