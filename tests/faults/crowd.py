"""Eight servers, hooks and consolidations on one file at once, each in a process of its own."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from memwell import Memwell
from tests.faults.audit import expect_texts
from tests.faults.bench import set_up_process
from tests.faults.load import Load
from tests.support import agent
from tests.support.server import PATIENCE, Server, eventually

_PRELUDE = f"""
import sys
sys.path.append({str(Path(__file__).parents[2])!r})
from tests.faults.bench import set_up_process
set_up_process()
"""
_QUESTION = "What do quarterly zeppelin inspections need?"
_RULE = "Quarterly zeppelin inspections need a signed checklist"


def run(folder, random, long):
    path, rounds = folder / "memory.db", 3 if long else 1
    count, pause = (8, 0.5) if long else (3, 1.0)
    os.environ["MCP_MEMORY_DB_PATH"] = str(path)
    set_up_process()
    with Memwell(path) as memory:
        memory.store(_RULE)
    with ExitStack() as stack:
        servers = [stack.enter_context(Server(path, prelude=_PRELUDE)) for _ in range(count)]
        with Load().running([partial(_store_and_find, server, pause) for server in servers], random) as load:
            for _ in range(rounds):
                load.wait_for(count)
                _consolidate_beside_hooks()
        assert [server.hang_up() for server in servers] == [0] * count
        assert not [server.log() for server in servers if "Traceback" in server.log()]
    expect_texts(path, load.acknowledged)
    hooks = {"problems that hooks logged": agent.problems(Path.home())}
    return {"servers": count, "writes": len(load.acknowledged), "consolidations": rounds} | hooks


def _store_and_find(server, pause, text):
    id = server.store(text)
    assert server.find(text.split()[-1], search_mode="keyword") == [id]
    # An agent does not call without a break, and eight that did would starve the hooks of a small machine.
    time.sleep(pause)
    return id


def _consolidate_beside_hooks():
    command = [
        sys.executable,
        "-c",
        f"{_PRELUDE}\nimport runpy\nrunpy.run_module('memwell', run_name='__main__')",
        "consolidate",
        "--json",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as consolidation:
        # On a busy machine a hook may stay silent rather than hold up the agent.
        eventually(lambda: _RULE in agent.Client(Path.home(), installed=True).prompt(_QUESTION))
        agent.Client(Path.home(), installed=True).start()
        report = consolidation.communicate(timeout=PATIENCE)[0]
    assert (consolidation.returncode, json.loads(report)["errors"]) == (0, [])
