"""The short form of each part of the harness, and proof that it can fail."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.faults.__main__ import PARTS

NEVER_SYNCS = """
from memwell.storage.sqlite import connection
connection._PRAGMAS["synchronous"] = "OFF"
"""
HIDES_ERRORS = """
import apsw, contextlib
from memwell.storage.sqlite.database import SqliteDatabase
write = SqliteDatabase.write
@contextlib.contextmanager
def careless(self, view):
    with contextlib.suppress(Exception), write(self, view) as tx:
        yield tx
SqliteDatabase.write = careless
"""


def harness(part, prelude=""):
    script = f"{prelude}\nimport runpy\nrunpy.run_module('tests.faults', run_name='__main__')"
    command = [sys.executable, "-c", script, part]
    return subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, check=False)


@pytest.mark.parametrize("part", PARTS)
def test_nothing_acknowledged_is_lost(part):
    done = harness(part)

    assert done.returncode == 0, done.stderr
    if reason := json.loads(done.stdout).get("skipped"):
        (pytest.fail if os.environ.get("CI") and sys.platform == "linux" else pytest.skip)(reason)


@pytest.mark.parametrize(("part", "flaw"), [("power", NEVER_SYNCS), ("errors", HIDES_ERRORS)], ids=["sync", "error"])
def test_the_harness_notices_a_store_that_loses_writes(part, flaw):
    assert "AssertionError: lost: [('memory'" in harness(part, flaw).stderr
