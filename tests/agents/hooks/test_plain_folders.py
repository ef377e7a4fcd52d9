"""What hooks show in folders that are no repositories."""

from memwell import Memwell
from tests.support.agent import Client


def test_a_folders_notes_are_shown_within_it_and_nowhere_else(home, db_path, monkeypatch):
    for name in "alpha/api", "beta":
        (home / name).mkdir(parents=True)
    monkeypatch.chdir(home / "alpha")
    with Memwell(db_path) as memory:
        memory.store("Always deploy this project with rsync.", importance_score=0.9)
    for name, is_shown in ("alpha", True), ("alpha/api", True), ("beta", False):
        monkeypatch.chdir(home / name)
        assert ("rsync" in (Client(home / name).start() or "")) == is_shown, name
