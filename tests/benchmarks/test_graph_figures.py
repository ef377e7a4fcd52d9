from benchmarks import graph


def test_chains_are_counted_for_each_way_of_asking():
    figures = graph.chains("a")
    assert [figure.partition(" of ")[2] for figure in figures.values()] == ["12"] * 3 + ["3"] * 3
