"""`memwell-hook`. It takes its event from standard input, keeps to a deadline, and always exits with 0.

It runs on every prompt and many tool calls, so each event imports only what it needs.
"""

import _thread
import gc
import json
import os
import sys
import time

from memwell.agents.payload import Payload, read_payload

_DEADLINE_SECONDS = 3.0
# Claude Code gives all hooks together one and a half seconds there.
_DEADLINE_AT_SESSION_END = 1.2

_CAPTURING = ("SessionStart", "PreCompact", "Stop", "SessionEnd")
_RECALLING = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUseFailure")


def main() -> None:
    if not {"--help", "-h", "help"}.isdisjoint(sys.argv[1:]):
        print("Clients run this program, with an event as JSON on standard input. `memwell init` sets that up.")
        return
    gc.disable()
    started, event = time.monotonic(), "unknown"

    def watch() -> None:
        time.sleep(_DEADLINE_AT_SESSION_END)
        if event != "SessionEnd":
            time.sleep(_DEADLINE_SECONDS - _DEADLINE_AT_SESSION_END)
        _leave(event, f"It gave up after {time.monotonic() - started:.1f} seconds.")

    _thread.start_new_thread(watch, ())
    try:
        payload = read_payload(0)
        event = payload.event
        if answer := respond(payload, is_plugin="--plugin" in sys.argv):
            with os.fdopen(1, "wb") as stdout:
                stdout.write(json.dumps({"hookSpecificOutput": {"hookEventName": event, **answer}}).encode())
    except BaseException as error:  # noqa: BLE001 - whatever happens, the agent must not be disturbed
        from memwell.errors import MemwellError

        _leave(event, str(error) if isinstance(error, MemwellError) else f"{type(error).__name__}: {error}")
    # Nothing is left to flush, and tearing the interpreter down takes a tenth of the whole run.
    os._exit(0)


def respond(payload: Payload, *, is_plugin: bool = False) -> dict[str, str] | None:
    """The fields of `hookSpecificOutput`, if there is anything to say."""
    from memwell.settings import SettingsSource

    source = SettingsSource(cwd=payload.cwd, flags={"MCP_LOG_LEVEL": "error"})
    settings = source.current()
    if settings.is_reviewing:
        return None
    if is_plugin:
        from memwell.agents.hooks.registration import has_own_hooks

        if has_own_hooks(source):
            return None
    if payload.event not in (*_CAPTURING, *_RECALLING, "PostToolUse"):
        _note(payload.event or "unknown", "The input named no event that Memwell handles.")
    for problem in settings.problems if payload.event == "SessionStart" else ():
        _note(payload.event, problem)
    # The worker that learns from a transcript is not given PostgreSQL's URL.
    if payload.event in _CAPTURING and not settings.postgres_store:
        from memwell.agents.hooks import capture

        capture.note(payload, source)
    if payload.event == "PostToolUse":
        from memwell.agents.hooks.tracking import track_search

        track_search(payload, settings)
    if payload.event in _RECALLING and "db_path" not in settings.unknown_fields:
        from memwell.agents.hooks.recall import recall

        return recall(payload, source)
    return None


def _note(event: str, problem: str) -> None:
    from pathlib import Path

    from memwell import journal

    journal.note_hook_problem(Path.home(), event, problem)


def _leave(event: str, problem: str) -> None:
    try:
        _note(event, problem)
    finally:
        os._exit(0)
