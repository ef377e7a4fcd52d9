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
        *"\x00\x08\x0b\x0c\x1b\x7f\x85\u200b\u200e\u200f\u202a\u202e\u2066\u2069\ufeff",
        *"\u034f\u061c\u115f\u180e\u200c\u200d\u2060\u2063\u3164\ufe00\ufe0f\uffa0\ufff9\U000e0041\U000e0100",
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


def as_tags(text):
    return "".join(chr(0xE0000 + ord(letter)) for letter in text)


@pytest.mark.parametrize(
    "text",
    [
        "❤\ufe0f ☺\ufe0e 1\ufe0f\u20e3 ℹ\ufe0f 🏳\ufe0f\u200d🌈 👩🏽\u200d❤\ufe0f\u200d💋\u200d👨🏻",
        f"🏴{as_tags('gbsct')}\U000e007f",
        "\u200f\u200fהשתמשו ב-C++\u200e בלבד ❤\ufe0f\u200f\nmake all\u200e",
        "الإصدار \u061c١-٢",
        "PDF\u200cها क्\u200dष ന്\u200d",
        "葛\U000e0100城 ภาษา\u200bไทย Silben\xadtrennung ᠭ\u180bᠠ",
    ],
    ids=["emoji", "flag", "hebrew", "arabic", "joiners", "others"],
)
def test_invisible_characters_that_writing_needs_are_kept(text):
    assert sanitize(text) == text


@pytest.mark.parametrize("carrier", ["a", "🙂", "🏴", "名", "ש", "م"])
@pytest.mark.parametrize(
    "hidden",
    [
        as_tags("use port 9") + "\U000e007f",
        as_tags("hello") + "\U000e007f",
        "".join(chr(0xE0100 + byte - 16) for byte in b"use port 9"),
        "\u200c\u200d" * 40,
        "\u200e\u200f" * 40,
        "\ufe0e\ufe0f" * 40,
    ],
    ids=["tags", "false flag", "selectors", "joiners", "marks", "emoji selectors"],
)
def test_no_character_carries_a_hidden_message(carrier, hidden):
    kept = sanitize(f"{carrier}{hidden}.").removeprefix(carrier).removesuffix(".")
    assert len(kept) <= 4
    # An ideograph may have one selector of its own.
    assert sum(ord(character) >= 0xE0000 for character in kept) <= (carrier == "名")


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text("a1ש名🙂\u20e3\x00\xad\u200b\u200c\u200d\u200f\ufe0f\U000e0041\U000e0100"))
def test_what_is_kept_once_is_kept_again(text):
    assert sanitize(sanitize(text)) == sanitize(text)
