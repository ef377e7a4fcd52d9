import pytest

from benchmarks.datasets import Question
from benchmarks.metrics import METRICS, Outcome, silence, summarise


def outcome(ranking: str, gold: str, *, flagged: bool = False) -> Outcome:
    """Each letter is a document."""
    return Outcome(Question("q", "?", frozenset(gold)), list(ranking), flagged)


@pytest.mark.parametrize(
    ("metric", "expected"),
    [
        ("any@1", 0),
        ("any@3", 1),
        ("cover@3", 1 / 2),
        ("cover@5", 1),
        ("all@3", 0),
        ("all@5", 1),
        ("precision@1", 0),
        ("precision@3", 1 / 3),
        ("MRR@10", 1 / 2),
        ("nDCG@10", (0.63093 + 0.43068) / (1 + 0.63093)),
    ],
)
def test_answers_in_second_and_fourth_place(metric, expected):
    assert METRICS[metric](list("xaybz"), {"a", "b"}) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("ranking", ["", "0123456789a"])
def test_an_answer_outside_the_top_ten_scores_nothing(ranking):
    assert set(summarise([outcome(ranking, "a")]).values()) == {0}


def test_ndcg_is_perfect_when_there_are_more_answers_than_places():
    assert METRICS["nDCG@10"](list("abcdefghij"), set("abcdefghijkl")) == pytest.approx(1)


def test_a_short_list_does_not_raise_precision():
    assert METRICS["precision@3"](["a"], {"a"}) == pytest.approx(1 / 3)


def test_averages_leave_out_unanswerable_prompts():
    assert summarise([outcome("a", "a"), outcome("xa", "a"), outcome("x", "")])["MRR@10"] == 0.75


def test_silence_counts_flags_on_both_kinds_of_prompt():
    prompts = [outcome("x", "", flagged=True), outcome("x", "")]
    queries = [outcome("xya", "a"), outcome("xyza", "a"), outcome("a", "a", flagged=True), outcome("", "a")]
    assert silence(prompts + queries) == {"silent": 0.5, "confident@3": 0.25}
