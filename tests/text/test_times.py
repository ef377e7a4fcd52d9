import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memwell.text.times import DAY, to_iso, to_millis

FIRST = "0001-01-01T00:00:00.000Z"
LAST = "9999-12-31T23:59:59.999Z"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2026-03-04", "2026-03-04T00:00:00.000Z"),
        ("20260304", "2026-03-04T00:00:00.000Z"),
        ("2026-W10-3", "2026-03-04T00:00:00.000Z"),
        ("2026-03-04T09:30", "2026-03-04T09:30:00.000Z"),
        (" 2026-03-04 09:30:15\n", "2026-03-04T09:30:15.000Z"),
        ("2026-03-04t09:30:15.25z", "2026-03-04T09:30:15.250Z"),
        ("20260304T093015Z", "2026-03-04T09:30:15.000Z"),
        ("2026-03-04T09:30:15.123999999Z", "2026-03-04T09:30:15.123Z"),
        ("2026-03-04T00:30+13:00", "2026-03-03T11:30:00.000Z"),
        ("2026-03-04 09:30:00 -0500", "2026-03-04T14:30:00.000Z"),
        ("1969-12-31T23:59:59.9995", "1969-12-31T23:59:59.999Z"),
        (FIRST, FIRST),
        (LAST, LAST),
    ],
)
def test_iso_forms_are_read_as_utc(text, expected):
    assert to_iso(to_millis(text)) == expected


def test_millis_count_from_1970():
    assert to_millis("1970-01-02") == DAY


def test_only_a_bare_date_moves_to_the_end_of_its_day():
    assert to_iso(to_millis("9999-12-31", end_of_day=True)) == LAST
    assert to_millis("2026-03-04T00:00", end_of_day=True) == to_millis("2026-03-04")


@pytest.mark.parametrize(
    "text",
    [
        "",
        "last week",
        "03/04/2026",
        "2026-02-30",
        "2026-03-04T25:00",
        "2026-03-04+02:00",
        "1701011212345",
        "0001-01-01T00:00+02:00",
        "9999-12-31T23:59-02:00",
        pytest.param("\x00" * 10_000, id="long"),
    ],
)
def test_anything_else_is_refused_briefly_with_an_example(text):
    with pytest.raises(ValueError, match="Write 2026-03-04 or") as refusal:
        to_millis(text)
    assert len(str(refusal.value)) < 150


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.integers(to_millis(FIRST), to_millis(LAST)))
def test_every_instant_survives_a_round_trip(millis):
    assert to_millis(to_iso(millis)) == millis
