import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memwell.text.sanitize import sanitize, sanitize_all


@pytest.mark.parametrize(
    "unsafe",
    [
        "\x1b[1;31m",
        "\x1b[?25l",
        "\x9b2J",
        "\x1b(B\x1b[m",
        "\x1b]0;title\x07",
        "\x1b]8;;https://example.com\x1b\\",
        "\x9d0;title\x9c",
        *(f"\x1b{opener}payload\x1b\\" for opener in "PX^_"),
        *(f"{opener}payload\x9c" for opener in "\x90\x98\x9e\x9f"),
        *"\x00\x08\x0b\x0c\x1b\x7f\x85\u200b\u200e\u200f\u202a\u202e\u2066\u2069\ufeff\ud800",
    ],
    ids=ascii,
)
def test_unsafe_text_is_removed(unsafe):
    assert sanitize(f"before{unsafe}after") == "beforeafter"


@pytest.mark.parametrize("text", ["", "a\tb\r\nc", "Łódź 名前\u00a0🙂", "👩\u200d💻", "می\u200cخواهم", "a[31m"])
def test_ordinary_text_is_kept(text):
    assert sanitize(text) == text


@pytest.mark.parametrize("opener", ["\x1b]", "\x1bP", "\x9d"], ids=ascii)
def test_a_sequence_that_never_ends_swallows_nothing(opener):
    rest = "The rest of the note.\n" * 100
    assert sanitize(f"{opener}{rest}\x1b]0;title\x07") == rest


def test_keys_and_nested_values_are_cleaned_in_a_copy():
    raw = {"k\x00ey": [{"a": "\x1b[0mb"}, ("\u202ec",), 1.5, None, True]}
    assert sanitize_all(raw) == {"key": [{"a": "b"}, ("c",), 1.5, None, True]}
    assert list(raw) == ["k\x00ey"]


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.text("\x1b\x07\x9b\x9c\x9d\u200b[]\\P0;m a"))
def test_one_pass_leaves_nothing_to_remove(text):
    clean = sanitize(text)
    assert clean.isprintable()
    assert sanitize(clean) == clean
