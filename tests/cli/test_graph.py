def test_entities_are_listed_shown_and_corrected(cli, add):
    add("The payment service depends on the ledger service.")
    add("The ledger service is backed up every night.")
    assert "ledger service" in cli("entities").out
    assert "payment service depends on ledger service" in cli("entities", "show", "ledger service").out
    assert cli("entities", "rename", "ledger service", "Books").out == "ledger service is now called Books.\n"
    assert cli("entities", "merge", "Books").failed_with("`to`")
    assert "(2 memories)" in cli("themes").out
