import json

from benchmarks import engines, load
from tests.support import postgres


def test_both_engines_are_timed_on_the_same_store(capsys):
    postgres.require_server()
    engines.main(["--size", "12", "--turns", "2", "--warm-up", "1", "--postgres", postgres.SERVER, "--json"])
    assert list(json.loads(capsys.readouterr().out)["ratios"]) == ["PostgreSQL / SQLite"]


def test_every_write_under_load_is_found_again(capsys):
    load.main(["--size", "12", "--clients", "3", "--seconds", "1", "--json"])
    assert json.loads(capsys.readouterr().out)["figures"]["SQLite"]["writes, all found again"] >= 1
