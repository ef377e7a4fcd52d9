from tests.promises import names


def test_nothing_that_was_promised_is_gone():
    present = names.present()
    assert sorted(line for line in names.promised() - present if not names.is_relaxed(line, present)) == []


def test_all_that_is_offered_is_on_record():
    assert sorted(names.present() - names.promised()) == [], "run `make docs`"
