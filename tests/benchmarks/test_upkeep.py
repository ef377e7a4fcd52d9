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
        "coexist": {"pairs": 1, "flagged": 0, "listed": 1, "intact": 1},
        "update": {"pairs": 1, "flagged": 1, "listed": 1, "intact": 1},
    }
    assert conflicts.replaced(memory, pairs) == {"update": 1, "coexist": 0}


def test_a_flag_on_a_projects_note_is_wrong_unless_it_names_the_change(memory):
    notes = [
        {"_id": "a", "text": "The pool size is 20."},
        {"_id": "b", "text": "The pool size is 200.", "changes": "a"},
        {"_id": "c", "text": "Logs are kept for 30 days."},
        {"_id": "d", "text": "Logs are kept for 90 days."},
    ]
    assert conflicts.measure_project(memory, notes) == {
        "notes": 4,
        "wrongly_flagged": 1,
        "changes": 1,
        "changes_flagged": 1,
    }
