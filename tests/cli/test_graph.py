def test_entities_are_listed_shown_and_corrected(cli, add):
    add("The payment service depends on the ledger service.")
    add("The ledger service is backed up every night.")
    assert "ledger service" in cli("entities").out
    assert "payment service depends on ledger service" in cli("entities", "show", "ledger service").out
    assert cli("entities", "rename", "ledger service", "Books").out == "ledger service is now called Books.\n"
    assert cli("entities", "merge", "Books").failed_with("`to`")
    assert "(2 memories)" in cli("themes").out


def test_a_graph_file_past_the_limit_is_not_merged(cli, home):
    with (home / "huge.json").open("wb") as file:
        file.truncate(80_000_001)
    assert cli("merge-graphs", "huge.json", "huge.json", "out.json").failed_with("larger than 80 MB")
