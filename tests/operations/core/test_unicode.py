"""Broken and invisible characters, on their way into a store and out of it."""

import json

import pytest

CUT, MENDED = "Cut \ud83d here, \ude00 too", "Cut \ufffd here, \ufffd too"


def test_half_a_character_is_mended_in_every_field(memory):
    given = {"content": CUT, "title": CUT, "tags": [CUT], "metadata": {CUT: [{"a": CUT}]}}
    stored = memory.call("memory_store", **given)["memory"]
    assert [stored[name] for name in given] == [MENDED, MENDED, [MENDED], {MENDED: [{"a": MENDED}]}]
    assert memory.call("memory_search", query=CUT)["results"][0]["id"] == stored["id"]


def test_half_a_character_is_mended_in_an_import(memory):
    assert memory.call("memory_import", data=[{"id": "a", "content": CUT}])["imported"] == 1
    assert memory.call("memory_get", id="a")["memory"]["content"] == MENDED


@pytest.mark.parametrize("as_record", [True, False])
def test_half_a_character_costs_a_transcript_no_sentence(memory, as_record):
    said = "We decided to use PostgreSQL for the billing service \ud83d"
    transcript = json.dumps({"type": "user", "message": {"content": said}}) if as_record else said
    (learning,) = memory.call("memory_extract_learnings", transcript=transcript)["learnings"]
    assert learning["content"].endswith("PostgreSQL for the billing service \ufffd.")


def test_a_hebrew_note_is_read_with_its_direction_marks_and_without_hidden_text(memory):
    text = "\u200fהשתמשו ב-C++\u200e בלבד"
    id = memory.call("memory_store", content=text + "\U000e0068\U000e0069")["memory"]["id"]
    assert memory.call("memory_get", id=id)["memory"]["content"] == text
