from benchmarks import vault


def test_both_syncs_are_timed_at_both_sizes(capsys):
    vault.main(["--sizes", "2", "4"])
    heading, first, second, *_ = capsys.readouterr().out.splitlines()
    assert heading.split() == ["2", "4", "4", "/", "2"]
    assert (first.split()[0], second.split()[0]) == ("first", "second")
