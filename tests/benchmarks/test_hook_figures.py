import gzip
import json
import sys
from pathlib import Path

import pytest

from benchmarks import hook_quality, hooks, quality
from benchmarks.datasets import CODING_NOTES, Question, load, load_prompts
from benchmarks.errors import BenchmarkError
from benchmarks.hook_quality import Count, Shown
from benchmarks.installed_hook import KEYWORDS, PROMPT_EVENT, SERVER, InstalledHook
from benchmarks.workspace import isolated
from memwell.clients.core.installation import HOOK_PROGRAM

HOOK = Path(sys.executable).with_name(HOOK_PROGRAM)


def lines(rows):
    return "".join(f"{json.dumps(row)}\n" for row in rows)


@pytest.fixture
def cued(beir):
    """Only its cue ties the tax note to the second query."""
    queries = [
        {"_id": "q1", "text": "which port does Mailpit use for outgoing mail"},
        {"_id": "q2", "text": "the lighthouse keeper wants a new kettle"},
    ]
    (beir / "queries.jsonl").write_text(lines(queries))
    (beir / "cues.jsonl").write_text(lines([{"_id": "answer_tax", "recall_when": [queries[1]["text"]]}]))
    return beir


@pytest.fixture
def real(tmp_path):
    """Of these, only the second gets a note."""
    texts = ["yes please", "is outgoing mail caught by Mailpit on port 8025", "thanks"]
    folder = tmp_path / "typed"
    folder.mkdir()
    (folder / "prompts.jsonl.gz").write_bytes(gzip.compress(lines({"text": text} for text in texts).encode()))
    return folder


def test_the_prompt_hook_is_measured_through_a_server_without_and_with_cues(report, cued, real):
    result = report(hooks, "--only", "quality", "--set", cued, "--prompts", real, real, "--half", "even")
    without, with_cues = result["prompts"]["without cues"], result["prompts"]["with cues"]
    assert result["plan"]["route"] == "server"
    assert without["a right note"] == {"count": 1, "of": 2}
    assert with_cues["a right note"] == {"count": 2, "of": 2}
    assert with_cues["silent on real prompts"] == {"count": 4, "of": 4}
    assert with_cues["silent on unanswerable prompts"] == {"count": 1, "of": 1}
    assert not result["figures"]


def test_the_keyword_route_is_measured_on_the_other_half(cued, real, capsys, monkeypatch):
    # Its two receipts then fill a page, and another must be asked for.
    monkeypatch.setattr("benchmarks.installed_hook._RECEIPTS_PAGE", 2)
    (cued / "cues.jsonl").unlink()
    hooks.main(["--only", "quality", "--no-server", "--set", str(cued), "--prompts", str(real), "--half", "odd"])
    printed = " ".join(capsys.readouterr().out.split())
    assert "silent on real prompts 0 of 1, 0.0%" in printed
    assert "a right note 1 of 2, 50.0%" in printed
    assert "route=keywords" in printed
    assert "with cues" not in printed


def test_unrelated_notes_are_counted_apart_for_answers_with_and_without_a_right_one():
    question = Question("q", "", frozenset({"a", "b"}))
    answers = [Shown(question, frozenset(notes)) for notes in ("ab", "axy", "x", "")]
    assert hook_quality.summarise(answers, [], []) == {
        "a right note": Count(2, 4),
        "only unrelated notes": Count(1, 4),
        "unrelated notes beside a right one": Count(2, 2),
    }


def test_a_prompt_that_takes_another_route_fails_the_run_even_if_it_gets_silence(beir):
    with isolated() as workspace, workspace.filled_folder("memwell", next(load(beir)).documents) as folder:
        without_its_server = InstalledHook(HOOK, folder, SERVER)
        without_its_server.project.mkdir()
        with pytest.raises(BenchmarkError, match="keywords instead of server"):
            without_its_server.send(PROMPT_EVENT, "one", {"prompt": "good morning"})


def test_a_hook_that_fails_does_not_count_as_silent(tmp_path):
    hook = InstalledHook(HOOK, tmp_path, KEYWORDS)
    hook.store.write_text("This is no database. " * 100)
    with isolated(), hook.ready(), pytest.raises(BenchmarkError, match="A hook failed"):
        hook.send(PROMPT_EVENT, "one", {"prompt": "which port does Mailpit use"})


def test_speed_sets_each_hook_against_a_bare_python(report):
    figures = report(hooks, "--only", "speed", "--size", 20, "--turns", 1)["figures"]
    prompt, bare = figures[PROMPT_EVENT], figures["python -c pass"]
    assert prompt["ratio"] == pytest.approx(prompt["run median, ms"] / bare["run median, ms"])
    assert prompt["routes"] == ["server"]
    assert figures["PreToolUse"]["routes"]


def test_search_is_measured_with_cues_only_when_asked(report, cued):
    def first_is_right(*options):
        (notes,) = report(quality, cued, "--set", "search_mode=keyword", *options)["sets"]
        return notes["overall"]["metrics"]["any@1"]

    assert (first_is_right(), first_is_right("--cues")) == (0.5, 1)


def test_cues_that_cannot_be_used_are_an_error(beir):
    with pytest.raises(BenchmarkError, match=r"no cues\.jsonl"):
        quality.main([str(beir), "--cues"])
    with pytest.raises(BenchmarkError, match="Only Memwell"):
        quality.main(["--cues", "--system", "reference"])


@pytest.mark.parametrize(("text", "message"), [("", "no prompts"), ('{"prompt": "hi"}', "text"), ("hi", "Cannot read")])
def test_a_bad_file_of_prompts_is_an_error(tmp_path, text, message):
    (tmp_path / "prompts.jsonl").write_text(text)
    with pytest.raises(BenchmarkError, match=message):
        load_prompts(tmp_path / "prompts.jsonl")


@pytest.mark.parametrize("name", ["coding", "second"])
def test_every_note_of_our_sets_has_cues_and_every_label_names_a_note(name):
    (collection,) = load(CODING_NOTES.with_name(name), cues=True)
    assert all(document.cues for document in collection.documents)
    ids = {document.id for document in collection.documents}
    assert all(question.gold <= ids for question in collection.questions)
