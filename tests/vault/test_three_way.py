import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memwell.vault.three_way import merge, merge_text

TEXTS = st.lists(st.sampled_from("abcde"), max_size=6).map("\n".join)


@pytest.mark.parametrize(
    ("one", "other", "merged"),
    [
        ("A b c", "a B c", "A B c"),
        ("A b c", "A B c", "A B c"),
        ("b c", "a b c d", "b c d"),
        ("x a b c", "A b c", "x A b c"),
        ("a b c d", "a b c e", None),
        ("a X c", "a Y c", None),
        ("a c", "a Y c", None),
    ],
)
def test_lines(one, other, merged):
    texts = [text.replace(" ", "\n") for text in ("a b c", one, other)]
    assert merge_text(*texts) == (merged and merged.replace(" ", "\n"))


@settings(max_examples=200)
@given(TEXTS, TEXTS, TEXTS)
def test_a_clean_merge_has_every_new_line_whichever_side_is_first(base, one, other):
    merged = merge_text(base, one, other)
    assert merged == merge_text(base, other, one)
    assert merge_text(base, one, base) == one
    if merged is not None:
        assert set(one + other) - set(base) - {"\n"} <= set(merged)


def test_tags_and_metadata_merge_by_item():
    base = {"tags": ("a", "b"), "metadata": {"x": 1, "y": 1}}
    merged = merge(
        base, {"tags": ("b", "c"), "metadata": {"x": 1}}, {"tags": ("a", "b", "d"), "metadata": {"x": 2, "y": 1}}
    )
    assert merged == ({"tags": ("b", "c", "d"), "metadata": {"x": 2}}, [])
