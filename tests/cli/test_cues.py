def test_cues_are_added_shown_replaced_and_cleared(cli, add, found):
    id = add("Mailpit catches all mail.", "--recall-when", "empty inbox, again", "--recall-when", "no newsletter")
    assert "empty inbox, again; no newsletter" in cli("show", id).out
    assert cli("edit", id, "--recall-when", "signup", "--json").json["memory"]["recall_when"] == ["signup"]
    assert cli("edit", id, "--recall-when", "a" * 301).failed_with("at most 300 characters")
    assert "recall_when" not in cli("edit", id, "--recall-when", "", "--json").json["memory"]
