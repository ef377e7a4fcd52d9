import gzip
import json
import lzma
from datetime import UTC, datetime

import pytest

from benchmarks.datasets import CODING_NOTES, Document, Question, load
from benchmarks.errors import BenchmarkError


def test_beir_keeps_judged_queries_and_relevant_documents(beir):
    (collection,) = load(beir)
    assert [document.title for document in collection.documents] == [None, "Deploys", None]
    assert [(each.id, each.gold, each.kind) for each in collection.questions] == [
        ("q1", {"answer_mail"}, "easy"),
        ("q2", {"answer_tax"}, "mislabelled"),
    ]
    assert collection.unanswerable == (Question("u1", "good morning", frozenset(), "chatter"),)


def test_gzipped_beir_reads_the_same(beir):
    plain = list(load(beir))
    for file in list(beir.iterdir()):
        file.with_name(f"{file.name}.gz").write_bytes(gzip.compress(file.read_bytes()))
        file.unlink()
    assert list(load(beir)) == plain


def test_locomo_has_a_memory_per_session_and_only_questions_with_evidence(tmp_path):
    conversation = {
        "speaker_a": "Ada",
        "session_1_date_time": "1:56 pm on 8 May, 2023",
        "session_1": [{"speaker": "Ada", "text": "I ran."}, {"speaker": "Bo", "text": "How far?"}],
        "session_2_date_time": "12:05 am on 1 June, 2023",
        "session_2": [{"speaker": "Bo", "text": "I swam."}],
        "session_3_date_time": "9:00 am on 2 June, 2023",
    }
    evidence = [["D1:1", "D1:2"], ["D1:1; D2:1"], ["D:2:1"], [], ["D9:1"], ["D"]]
    questions = [{"question": "Who?", "evidence": cited, "category": 5} for cited in evidence]
    sample = {"sample_id": "talk", "conversation": conversation, "qa": questions}
    (tmp_path / "talks.json.gz").write_bytes(gzip.compress(json.dumps([sample]).encode()))

    (collection,) = load(tmp_path)

    assert collection.documents == (
        Document("session_1", "Ada: I ran.\nBo: How far?", date=datetime(2023, 5, 8, 13, 56, tzinfo=UTC)),
        Document("session_2", "Bo: I swam.", date=datetime(2023, 6, 1, 0, 5, tzinfo=UTC)),
    )
    gold = [question.gold for question in collection.questions]
    assert gold == [{"session_1"}, {"session_1", "session_2"}, {"session_2"}]
    assert collection.questions[0].kind == "adversarial"


def test_longmemeval_keeps_only_the_users_turns(longmemeval):
    collection, _ = load(longmemeval)
    assert [(document.id, document.text) for document in collection.documents] == [
        ("answer_1", "I adopted a greyhound called Pilot.\nHe sleeps all day."),
        ("soup", "Suggest a lentil soup recipe."),
    ]
    assert collection.documents[0].date == datetime(2023, 5, 2, 18, 30, tzinfo=UTC)


def test_longmemeval_asks_at_the_end_of_the_later_day(longmemeval):
    packed = longmemeval.with_suffix(".json.xz")
    packed.write_bytes(lzma.compress(longmemeval.read_bytes()))
    assert [collection.questions[0].as_of for collection in load(packed)] == [
        datetime(2023, 6, 1, 23, 59, 59, tzinfo=UTC),
        datetime(2023, 5, 2, 23, 59, 59, tzinfo=UTC),
    ]


def test_the_coding_notes_are_whole():
    (notes,) = load(CODING_NOTES)
    assert (len(notes.documents), len(notes.questions), len(notes.unanswerable)) == (110, 80, 60)
    assert all(question.gold <= {note.id for note in notes.documents} for question in notes.questions)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "does not exist"),
        ("[{", "Cannot read"),
        ('{"a": 1}', "neither a LoCoMo nor a LongMemEval"),
        ('[{"qa": []}]', "lacks the field 'sample_id'"),
    ],
)
def test_an_unreadable_set_is_explained(tmp_path, content, message):
    file = tmp_path / "set.json"
    if content:
        file.write_text(content)
    with pytest.raises(BenchmarkError, match=message):
        list(load(file))
