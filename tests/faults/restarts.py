"""A PostgreSQL server of our own, stopped and started under load: in good order, and as if it had crashed."""

import os
import socket
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from memwell import Memwell, StorageError
from tests.faults.audit import expect_texts
from tests.faults.bench import set_up_process
from tests.faults.load import Load

_PROGRAMS = "MEMWELL_TEST_POSTGRES_BIN"
_NOBODY = 65534


def run(folder, random, long):
    if not os.environ.get(_PROGRAMS):
        return {"skipped": f"needs PostgreSQL with pgvector: set {_PROGRAMS} to the folder of its pg_ctl"}
    set_up_process()
    modes, refusals = ["fast", "immediate"] * (10 if long else 1), []
    with _server() as (url, control), ExitStack() as stack:
        replicas = [stack.enter_context(Memwell(url)) for _ in range(2)]
        with Load().running([partial(_store, replica, refusals) for replica in replicas * 2], random) as load:
            for mode in modes:
                load.wait_for(random.randint(5, 20))
                control("restart", "--mode", mode)
            load.wait_for(10)
        # Every replica has come back by itself.
        for number, replica in enumerate(replicas):
            assert replica.store(f"Replica {number} is back")["stored"]
        expect_texts(url, load.acknowledged)
    assert not (unclear := [message for message in refusals if "Try again" not in message]), unclear
    return {"restarts": Counter(modes), "writes": len(load.acknowledged), "refused with the cause": len(refusals)}


def _store(memory, refusals, text):
    try:
        return memory.store(text)["memory"]["id"]
    except StorageError as error:
        refusals.append(str(error))
        time.sleep(0.05)
        return None


@contextmanager
def _server():
    """Its URL, and its pg_ctl."""
    # PostgreSQL refuses to run as root.
    owner = {"user": _NOBODY, "group": _NOBODY, "extra_groups": []} if os.name == "posix" and not os.getuid() else {}
    with tempfile.TemporaryDirectory() as data:

        def call(program, *arguments):
            command = [Path(os.environ[_PROGRAMS], program), "--pgdata", data, *arguments]
            subprocess.run(command, cwd=data, stdout=subprocess.DEVNULL, check=True, **owner)

        if owner:
            os.chown(data, _NOBODY, _NOBODY)
        call("initdb", "--username", "memwell", "--auth", "trust", "--encoding", "UTF8", "--no-sync")
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        with Path(data, "postgresql.conf").open("a") as settings:
            settings.write(f"port = {port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''\n")
            # The machine stays up, so what the server has handed to it survives.
            settings.write("fsync = off\n")
        control = partial(call, "pg_ctl", "--log", "log", "--wait")
        control("start")
        try:
            yield f"postgresql://memwell@127.0.0.1:{port}/postgres", control
        finally:
            control("stop", "--mode", "immediate")
