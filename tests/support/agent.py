"""Stand-ins for an agent client, which runs hooks and writes transcripts, and for the `claude` that reviews them."""

import json
import os
import subprocess
import sys
import time
import uuid
from pathlib import Path

from memwell import journal
from memwell.agents import hook
from memwell.agents.hooks.capture import jobs_folder
from memwell.agents.hooks.registration import Registration
from memwell.clients.core.payload import Payload

HOOK = Path(sys.executable).with_name("memwell-hook")

_REVIEWER = """\
import json, os, pathlib, subprocess, sys, time
here = pathlib.Path(__file__).parent
call = {"arguments": sys.argv[1:], "input": sys.stdin.read(), "environ": dict(os.environ), "files": os.listdir()}
with open(here / "calls.jsonl", "a") as calls:
    print(json.dumps(call), file=calls)
"""


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", "-C", folder, *identity, *arguments], check=True, capture_output=True)


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8")
    return file


def repository(folder):
    """A small project with one commit, on main."""
    write(folder / "api" / "refunds.py", "LIMIT = 500\n")
    write(folder / "api" / "orders.py", "RETRIES = 3\n")
    git(folder, "init", "-b", "main")
    git(folder, "add", ".")
    git(folder, "commit", "-m", f"Start {folder}")
    return folder


def run_hook(stdin, *arguments):
    """The installed program's output. Whatever it is given, it must succeed without complaint."""
    done = subprocess.run([HOOK, *arguments], input=stdin, capture_output=True, timeout=60, check=False)
    assert (done.returncode, done.stderr) == (0, b"")
    return json.loads(done.stdout)["hookSpecificOutput"] if done.stdout else {}


def respond(payload, *arguments):
    """What the hook would print, worked out in this process."""
    registration = Registration.of(arguments)
    heard = hook.understand(Payload(payload), registration)
    return (heard and hook.respond(*heard, registration)) or {}


def problems(home):
    return [record["problem"] for record in journal.read(journal.hook_problems_path(home))]


def jobs(home):
    return list(jobs_folder(home).glob("*.json"))


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline, "It never happened"
        time.sleep(0.05)


def is_running(pid):
    """A process that has ended, but that no parent has collected, does not count."""
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True, check=False).stdout
    return state.strip()[:1] not in ("", "Z")


class Client:
    """One session of Claude Code. Its hooks run in this process, unless it is `installed`."""

    def __init__(self, folder, *arguments, installed=False):
        self.arguments = arguments
        self.folder, self.installed, self.session = folder, installed, str(uuid.uuid4())
        self.transcript = write(Path(os.environ["CLAUDE_CONFIG_DIR"], "projects", "p", f"{self.session}.jsonl"), "")

    def payload(self, event, **fields):
        common = {"session_id": self.session, "transcript_path": str(self.transcript), "cwd": str(self.folder)}
        return common | {"hook_event_name": event} | fields

    def send(self, event, **fields):
        payload = self.payload(event, **fields)
        answer = (
            run_hook(json.dumps(payload).encode(), *self.arguments)
            if self.installed
            else respond(payload, *self.arguments).get("hookSpecificOutput", {})
        )
        assert answer.pop("hookEventName", event) == event
        assert answer.get("permissionDecision", "deny") == "deny"
        # As in a real transcript, what a hook said stands in a turn of the user's.
        if text := answer.get("additionalContext") or answer.get("permissionDecisionReason"):
            self.say(text)
        return answer

    def context(self, event, **fields):
        return self.send(event, **fields).get("additionalContext", "")

    def say(self, content, role="user"):
        with self.transcript.open("a", encoding="utf-8") as lines:
            print(json.dumps({"type": role, "message": {"role": role, "content": content}}), file=lines)

    def start(self, source="startup"):
        return self.context("SessionStart", source=source)

    def prompt(self, prompt, **fields):
        self.say(prompt)
        return self.context("UserPromptSubmit", prompt=prompt, **fields)

    def touch(self, tool, path):
        return self.send("PreToolUse", tool_name=tool, tool_input={"file_path": str(self.folder / path)})

    def read(self, path):
        return self.touch("Read", path).get("additionalContext", "")

    def run(self, command):
        return self.send("PreToolUse", tool_name="Bash", tool_input={"command": command})

    def fail(self, output, **fields):
        return self.context("PostToolUseFailure", tool_name="Bash", error=f"Exit code 1\n{output}", **fields)

    def end(self):
        assert self.send("SessionEnd", reason="other") == {}


class Reviewer:
    """A program to name in CLAUDE_BIN, which keeps what it was given."""

    def __init__(self, folder):
        self.folder, self.program = folder, folder / "claude"
        self.proposes()

    def does(self, code):
        write(self.program, f"#!{sys.executable} -S\n{_REVIEWER}{code}\n").chmod(0o700)

    def replies(self, **reply):
        self.does(f"print({json.dumps({'type': 'result', 'subtype': 'success', 'total_cost_usd': 0.01} | reply)!r})")

    def proposes(self, *texts):
        learnings = [{"category": "decision", "title": text[:30], "content": text} for text in texts]
        self.replies(structured_output={"learnings": learnings})

    @property
    def calls(self):
        return journal.read(self.folder / "calls.jsonl")
