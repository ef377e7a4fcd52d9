import json

from benchmarks import conflicts, upkeep


def test_consolidation_is_timed_at_both_sizes(capsys):
    upkeep.main(["--sizes", "5", "20", "--rounds", "1", "--json"])
    report = json.dumps(json.loads(capsys.readouterr().out))
    assert "5 memories" in report
    assert "20 memories" in report


def test_pairs_are_counted_by_label(memory):
    pairs = [
        {"old": "The pool size is 20.", "new": "The pool size is 200.", "label": "update"},
        {"old": "Staging has 2 replicas.", "new": "Production has 6 replicas.", "label": "coexist"},
    ]
    assert conflicts.measure(memory, pairs) == {
        "coexist": {"pairs": 1, "flagged": 0, "intact": 1},
        "update": {"pairs": 1, "flagged": 1, "intact": 1},
    }
