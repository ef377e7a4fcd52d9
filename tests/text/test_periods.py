from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memwell.text.periods import period_in
from memwell.text.times import DAY, to_iso

# A Wednesday.
NOW = int(datetime(2026, 7, 15, 9, tzinfo=UTC).timestamp() * 1000)

PERIODS = {
    "in May": "2026-05-01 2026-05-31",
    "in December": "2025-12-01 2025-12-31",
    "this July": "2026-07-01 2026-07-31",
    "last July": "2025-07-01 2025-07-31",
    "in May last year": "2025-05-01 2025-05-31",
    "mid-May": "2026-05-01 2026-05-31",
    "Feb 2024": "2024-02-01 2024-02-29",
    "2025-05": "2025-05-01 2025-05-31",
    "the last week of May 2023": "2023-05-01 2023-05-31",
    "May 5th, 2023": "2023-05-05",
    "the 5th of May": "2026-05-05",
    "on 3 may we": "2026-05-03",
    "16 July": "2025-07-16",
    "29 February": "2024-02-29",
    "2025-05-14": "2025-05-14",
    "2025/05/14": "2025-05-14",
    "2025-05-14T10:00:00Z": "2025-05-14",
    "2025-02-30 or 2025-03-01": "2025-03-01",
    "today": "2026-07-15",
    "this morning": "2026-07-15",
    "Yesterday's deploy": "2026-07-14",
    "last night": "2026-07-14",
    "the day before yesterday": "2026-07-13",
    "yesterday, about 2030-01-01": "2026-07-14",
    "on Monday": "2026-07-13",
    "last Wednesday": "2026-07-08",
    "last weekend": "2026-07-11 2026-07-12",
    "three days ago": "2026-07-12",
    "a couple of weeks ago": "2026-06-28 2026-07-04",
    "this week": "2026-07-13 2026-07-15",
    "last\n week": "2026-07-06 2026-07-12",
    "in the last week": "2026-07-08 2026-07-15",
    "the past 3 days": "2026-07-12 2026-07-15",
    "last month": "2026-06-01 2026-06-30",
    "last year": "2025-01-01 2025-12-31",
    "in 2023": "2023-01-01 2023-12-31",
    "this summer": "2026-06-01 2026-08-31",
    "last summer": "2025-06-01 2025-08-31",
    "last winter": "2025-12-01 2026-02-28",
    "fall 2024": "2024-09-01 2024-11-30",
}


@pytest.mark.parametrize(("words", "days"), PERIODS.items())
def test_a_period_runs_from_its_first_day_to_its_last(words, days):
    period = period_in(f"what broke {words} again?", NOW)
    assert f"{to_iso(period.start)[:10]} {to_iso(period.end - 1)[:10]}" in (days, f"{days} {days}")


@pytest.mark.parametrize(
    "text",
    [
        *("it may fail", "ask Jan", "Python 3 may break it", "may 5 workers share it?", "Spring Boot"),
        *("the last day to file", "the last week of the sprint", "a limit of 2000 rows", "time out in 2000 ms"),
        *("date.today()", "today()", "in may.py", "build-2025-05-14", "logs/2025-05-14/app", "2025-13", "31 April"),
        *("2,000 days ago", "1.5 months ago", "twenty one days ago", "in 2048"),
    ],
)
def test_look_alikes_name_no_period(text):
    assert period_in(text, NOW) is None


WORDS = sorted({word for words in PERIODS for word in words.split()} | {"0", "999", "years", "ſummer"})


@given(st.lists(st.sampled_from(WORDS), max_size=6), st.integers(-(10**14), 10**15) | st.just(NOW))
def test_any_words_at_any_time_give_whole_days_or_nothing(words, now):
    if period := period_in(" ".join(words), now):
        assert period.start < period.end
        assert period.start % DAY == period.end % DAY == 0
        assert period.start <= now + DAY
