from contextlib import closing

import pytest

from benchmarks.datasets import Document
from benchmarks.reference import Reference, fuse

NOTES = [
    Document("mail", "Outgoing mail is caught by Mailpit on port 8025."),
    Document("deploy", "Roll back a release with argo undo.", "Deploys"),
    Document("long", "The garden needs water in summer. " * 100 + "The gate code is zx81q."),
]


@pytest.fixture
def reference(tmp_path):
    with closing(Reference(tmp_path / "reference.db")) as reference:
        reference.add(NOTES)
        yield reference


def test_a_note_is_found_in_other_words(reference):
    assert reference.search("revert a broken deployment", limit=1) == [NOTES[1]]


def test_keywords_reach_beyond_the_embedded_opening(reference):
    assert reference.search("zx81q", limit=1) == [NOTES[2]]


@pytest.mark.parametrize("query", ['"unclosed AND (', "???"])
def test_punctuation_is_no_syntax_error(reference, query):
    assert len(reference.search(query, limit=10)) == len(NOTES)


def test_fusion_prefers_what_both_lists_hold():
    assert fuse([[1, 2, 3], [3]]) == [3, 1, 2]
