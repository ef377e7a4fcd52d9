import pytest

from benchmarks import bulk


def test_the_ratio_is_the_references_time_over_ours(report):
    result = report(bulk, "--size", 10, "--rounds", 2)
    ours, theirs = result["figures"]["memwell"], result["figures"]["reference"]
    assert result["ratios"] == {"reference / memwell": pytest.approx({key: theirs[key] / ours[key] for key in ours})}


def test_the_table_names_its_conditions(capsys):
    bulk.main(["--size", "5", "--rounds", "1"])
    printed = capsys.readouterr().out
    assert all(text in printed for text in ("until all are embedded", "reference / memwell", "size=5", "cores"))
