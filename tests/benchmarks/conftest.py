import json
from pathlib import Path

import pytest


@pytest.fixture
def report(capsys):
    """Run a runner and return its JSON report."""

    def run(runner, *arguments):
        runner.main([*map(str, arguments), "--json"])
        return json.loads(capsys.readouterr().out)

    return run


@pytest.fixture
def beir(tmp_path: Path) -> Path:
    """Three notes; a query that finds its note, one labelled with the wrong note, and small talk."""
    files = {
        "corpus.jsonl": [
            {"_id": "answer_mail", "title": "", "text": "Outgoing mail is caught by Mailpit on port 8025."},
            {"_id": "answer_deploy", "title": "Deploys", "text": "Roll back a release with argo undo."},
            {"_id": "answer_tax", "title": "", "text": "Invoices round VAT per line, half to even."},
        ],
        "queries.jsonl": [
            {"_id": "q1", "text": "which port does Mailpit use", "kind": "easy"},
            {"_id": "q2", "text": "roll back a release", "kind": "mislabelled"},
            {"_id": "q3", "text": "a query of another split"},
        ],
        "unanswerable.jsonl": [{"_id": "u1", "text": "good morning", "kind": "chatter"}],
    }
    folder = tmp_path / "sample"
    folder.mkdir()
    for name, rows in files.items():
        (folder / name).write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    (folder / "qrels.tsv").write_text(
        "query-id\tcorpus-id\tscore\nq1\tanswer_mail\t1\nq1\tanswer_tax\t0\nq2\tanswer_tax\t1\n"
    )
    return folder


@pytest.fixture
def longmemeval(tmp_path: Path) -> Path:
    """Two questions. The second is asked a day before the session that answers it."""
    sessions = [
        [
            {"role": "user", "content": "I adopted a greyhound called Pilot.", "has_answer": True},
            {"role": "assistant", "content": "Congratulations!"},
            {"role": "user", "content": "He sleeps all day."},
        ],
        [{"role": "user", "content": "Suggest a lentil soup recipe."}],
        [{"role": "assistant", "content": "Hello."}],
    ]
    rows = [
        {
            "question_id": key,
            "question_type": "single-session-user",
            "question": "What is my greyhound called?",
            "question_date": asked,
            "answer_session_ids": ["answer_1"],
            "haystack_session_ids": ["answer_1", "soup", "silent"],
            "haystack_dates": ["2023/05/02 (Tue) 18:30", "2023/04/01 (Sat) 09:00", "2023/04/02 (Sun) 09:00"],
            "haystack_sessions": sessions,
        }
        for key, asked in (("after", "2023/06/01 (Thu) 08:00"), ("before", "2023/05/01 (Mon) 08:00"))
    ]
    file = tmp_path / "haystacks.json"
    file.write_text(json.dumps(rows))
    return file
