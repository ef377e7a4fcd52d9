"""Clients that are killed at some point of a session. Their servers must end by themselves."""

import os
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

from tests.faults.audit import expect_texts
from tests.faults.notes import note
from tests.support.server import eventually

MOMENTS = ("amid a call", "when idle", "amid a line", "after the handshake", "at the start")
_ROOT = Path(__file__).parents[2]
_CLIENT = """
import os, signal, sys, time
from tests.support.server import Server
path, moment, text, delay = sys.argv[1:]
os.chdir(os.environ["HOME"])
server = Server(path)
if moment != "at the start":
    server.greet()
if moment in ("amid a call", "when idle"):
    print(server.store(text), flush=True)
if moment == "amid a call":
    server.ask("tools/call", name="memory_ingest", arguments={"content": text * 100})
if moment == "amid a line":
    os.write(server.process.stdin.fileno(), b'{"jsonrpc":"2.0","id":9,"meth')
time.sleep(float(delay))
os.kill(os.getpid(), signal.SIGKILL)
"""


def run(folder, random, long):
    if os.name != "posix":
        return {"skipped": "needs POSIX signals and process groups"}
    path, acknowledged, moments = folder / "memory.db", {}, MOMENTS * 6 if long else MOMENTS[:1]
    for moment in moments:
        text = note(random)
        command = [sys.executable, "-c", _CLIENT, path, moment, text, str(random.uniform(0, 0.1))]
        with subprocess.Popen(command, cwd=_ROOT, stdout=subprocess.PIPE, text=True, process_group=0) as client:
            acknowledged |= dict.fromkeys(client.stdout.read().split(), text)
        try:
            assert client.returncode == -signal.SIGKILL
            eventually(lambda group=client.pid: not _is_alive(group))
        except AssertionError:
            os.killpg(client.pid, signal.SIGKILL)
            raise
    expect_texts(path, acknowledged)
    return {"disconnects": len(moments), "by moment": Counter(moments), "processes left": 0}


def _is_alive(group):
    """A process that has ended, but that no parent has collected, does not count."""
    listing = subprocess.run(["ps", "-A", "-o", "pgid=,stat="], capture_output=True, text=True, check=True).stdout
    return any(int(found) == group and state[0] != "Z" for found, state in map(str.split, listing.splitlines()))
