import gzip
import json
import lzma
from datetime import UTC, datetime

import pytest

from benchmarks import quality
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


@pytest.fixture
def convomem(tmp_path):
    def said(*texts):
        return [{"speaker": "User", "text": text} for text in texts]

    conversations = [
        {"messages": said("Hello.", "By the way, my  kayak is orange.")},
        {"messages": said("I bake rye.")},
    ]
    items = [
        {"question": "What colour is my kayak?", "message_evidences": said(quote), "conversations": conversations}
        for quote in ("My kayak is orange.", "Never said.")
    ]
    for kind, chosen in (("user", items), ("abstention", items[:1])):
        folder = tmp_path / "convomem" / f"{kind}_evidence" / "1_evidence"
        folder.mkdir(parents=True)
        (folder / "ada.json").write_text(json.dumps({"evidence_items": chosen}))
    return tmp_path / "convomem"


def test_convomem_has_a_memory_per_message_and_finds_its_quoted_evidence(convomem):
    abstention, facts = load(convomem)
    assert [document.text for document in facts.documents][::2] == ["User: Hello.", "User: I bake rye."]
    assert facts.questions == (Question("ada/0", "What colour is my kayak?", frozenset({"message_1"}), "user"),)
    assert not abstention.questions
    assert [(each.gold, each.kind) for each in abstention.unanswerable] == [(frozenset(), "abstention")]


def membench_item(steps, targets):
    return {"tid": 0, "message_list": steps, "QA": {"question": "Who plays the oboe?", "target_step_id": targets}}


def test_membench_numbers_steps_across_sessions(tmp_path):
    sessions = [
        [{"sid": 0, "user": "Hi.", "assistant": "Hello."}],
        [{"sid": 1, "user_message": "Ines plays the oboe.", "assistant_message": "Nice.", "place": "Porto"}],
    ]
    file = tmp_path / "simple.json"
    file.write_text(json.dumps({"roles": [membench_item(sessions, [[1, 1]]), membench_item(sessions, [[7, 1]])]}))
    (collection,) = load(file)
    assert collection.documents == (
        Document("step_0", "User: Hi.\nAssistant: Hello."),
        Document("step_1", "User: Ines plays the oboe.\nAssistant: Nice.\n(Porto)"),
    )
    assert [(each.gold, each.kind) for each in collection.questions] == [({"step_1"}, "simple")]


def test_convomem_and_observed_membench_messages_are_scored(report, convomem, tmp_path):
    steps = ["It rained.", {"message": "Ines plays the oboe.", "time": "Monday"}]
    file = tmp_path / "observed.json"
    file.write_text(json.dumps({"noisy": {"events": [membench_item(steps, [1])]}}))
    talks, observed = report(quality, convomem, file)["sets"]
    assert talks["by_kind"]["user"]["metrics"]["any@1"] == observed["by_kind"]["noisy"]["metrics"]["any@1"] == 1
    assert "silent" in talks["by_kind"]["abstention"]["metrics"]


def test_the_coding_notes_are_whole():
    (notes,) = load(CODING_NOTES)
    assert (len(notes.documents), len(notes.questions), len(notes.unanswerable)) == (110, 80, 60)
    assert all(question.gold <= {note.id for note in notes.documents} for question in notes.questions)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "does not exist"),
        ("[{", "Cannot read"),
        ('{"a": 1}', "is not a LoCoMo, LongMemEval, ConvoMem or MemBench"),
        ('[{"qa": []}]', "lacks the field 'sample_id'"),
    ],
)
def test_an_unreadable_set_is_explained(tmp_path, content, message):
    file = tmp_path / "set.json"
    if content:
        file.write_text(content)
    with pytest.raises(BenchmarkError, match=message):
        list(load(file))
