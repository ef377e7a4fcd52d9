import pytest

from memwell.text.initial_scores import derive_volatility, initial_importance


@pytest.mark.parametrize(
    ("wording", "expected"),
    [
        ("Invoices go out on Fridays", 0.5),
        ("You MUST always follow the rule", 0.65),
        ("We chose Redis", 0.6),
        ("The build broke", 0.6),
        ("```sh\nmake\n```", 0.55),
        ("WIP: notes", 0.35),
        ("Mustard, prefixes, on_error and drafting", 0.5),
        ("Never retry, because of this bug:\n~~~\nloop()\n~~~", 0.9),
    ],
)
def test_each_kind_of_cue_moves_importance_once(wording, expected):
    assert initial_importance(wording.ljust(100)) == expected


def test_a_short_note_matters_less():
    assert initial_importance("x" * 99) == 0.4


@pytest.mark.parametrize(
    ("content", "document_type", "expected"),
    [
        ("Invoices go out on Fridays", None, "normal"),
        ("Invoices go out on Fridays", "Incident", "volatile"),
        ("Version 2 is currently deployed", "adr", "stable"),
        ("Version 2 is currently deployed", "note", "volatile"),
        ("The migration is In Progress", None, "volatile"),
        ("Ana is on call this week", None, "volatile"),
        ("We deliver to Liverpool, bypassing the depot", None, "normal"),
    ],
)
def test_volatility_follows_the_type_and_then_the_wording(content, document_type, expected):
    assert derive_volatility(content, document_type) == expected
