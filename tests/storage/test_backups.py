"""Backups that meet a crash or a bad folder. The commands are tested with the command line."""

import os
import threading
from pathlib import Path

import pytest

from memwell import Memwell
from memwell.errors import StorageError
from memwell.storage.sqlite import backups
from tests.support.server import posix_only, run_python

DIES_BEFORE_THE_RENAME = """
import os, pathlib, sys
from memwell.storage.sqlite import backups, snapshots
snapshots.rename_durably = lambda *_: os._exit(0)
backups.back_up(pathlib.Path(sys.argv[1]), now=1, keep=0)
"""


def test_the_copy_that_a_killed_backup_left_goes_with_the_next(db_path, memory):
    run_python(DIES_BEFORE_THE_RENAME, db_path)
    assert len(list(db_path.parent.glob("*partial*"))) == 1

    backups.back_up(db_path, now=2, keep=0)

    assert list(db_path.parent.glob("*partial*")) == []


@posix_only
def test_a_backup_has_its_name_on_disk_before_older_ones_go(db_path, memory, monkeypatch):
    old, synced = backups.back_up(db_path, now=1, keep=1), []
    monkeypatch.setattr(os, "fsync", lambda file: synced.append((os.fstat(file).st_ino, old.exists())))

    backups.back_up(db_path, now=2, keep=1)

    assert synced == [(db_path.parent.stat().st_ino, True)]
    assert not old.exists()


def test_a_backup_that_cannot_be_written_says_why(db_path, memory):
    with pytest.raises(StorageError, match="cannot be written"):
        backups.back_up(db_path, now=1, keep=0, out=db_path / "inside a file.db")


def test_a_write_beside_a_restore_is_in_the_store_or_in_the_kept_file(db_path, memory, remember, monkeypatch):
    remember("Invoices go out on Fridays")
    snapshot, acknowledged, replace = backups.back_up(db_path, now=1, keep=0), [], Path.replace
    writer = threading.Thread(target=lambda: acknowledged.append(remember("Lunch is at noon")))

    def write_once_the_state_is_kept(source, target):
        replace(source, target)
        writer.start()
        writer.join(1)

    monkeypatch.setattr(Path, "replace", write_once_the_state_is_kept)
    kept = backups.restore(db_path, snapshot, lambda: 2)
    writer.join()

    with Memwell(kept) as before:
        assert acknowledged[0] in [item["id"] for store in (memory, before) for item in store.list()["items"]]
