import json

import pytest

from memwell import Memwell
from memwell.errors import InvalidInput

FACT = "keep the ledger in Postgres for its transactions"
SAID = f"We decided to {FACT}."
NOISE = "We decided to put words into the mouth of the user."
TOKEN = "ghp_" + "a1b2c3" * 6


def turn(content, type="user", **marks):
    return json.dumps({"type": type, "message": {"role": type, "content": content}, **marks}, ensure_ascii=False)


@pytest.fixture
def mined(memory):
    """The type and text of each learning, without storing any."""

    def mined(transcript, **options):
        result = memory.call("memory_extract_learnings", transcript=transcript, auto_store=False, **options)
        assert result["stored_count"] == memory.list()["total"] == 0
        return [(one["type"], one["content"]) for one in result["learnings"]]

    return mined


def test_a_template_is_an_empty_outline(memory):
    assert memory.call("memory_template", document_type="decision") == {
        "document_type": "decision",
        "template": "## Context\n_…_\n\n## Decision\n_…_\n\n## Consequences\n_…_\n",
        "fields": ["Context", "Decision", "Consequences"],
        "known": True,
    }
    assert memory.call("memory_template", document_type="poem")["known"] is False


def test_a_lesson_fills_its_outline_drops_no_field_and_is_stored_once(memory, read):
    fields = {"Symptom": "Slow " * 20 + "pages", "root_cause": "No index", "fix": None, "owner": "Dana"}
    result = memory.call("memory_lesson", fields=fields, document_type="incident", tags=["db"])

    record = read(result["memory_id"])
    assert record["content"].endswith(
        "## Root Cause\nNo index\n\n## Fix\n_…_\n\n## Prevention\n_…_\n\n## Owner\nDana\n"
    )
    assert record["title"] == f"incident: {fields['Symptom']}"[:77] + "..."
    assert (record["tags"], record["access_level"]) == (["db", "incident"], "internal")
    assert result["fields_used"] == ["Symptom", "Root Cause", "Fix", "Prevention"]
    assert memory.call("memory_lesson", fields=fields, document_type="incident")["operation"] == "NOOP"


def test_captured_secrets_are_removed_before_a_title_is_cut_and_are_counted(memory, read, on_disk):
    text = f"We decided to run the nightly deploys of the shop and of the blog with the key {TOKEN}"
    lesson = memory.call("memory_lesson", fields={"what": text[20:]})["memory_id"]
    (learning,) = memory.call("memory_extract_learnings", transcript=text)["memory_ids"]

    for id in (lesson, learning):
        assert read(id)["metadata"].items() >= {"redactions": 1, "redaction_kinds": ["github_token"]}.items()
    assert b"ghp_a1" not in on_disk()


def test_a_blocked_secret_stops_the_whole_transcript(memory, monkeypatch, db_path):
    monkeypatch.setenv("MCP_REDACT_MODE", "block")
    with Memwell(db_path) as strict, pytest.raises(InvalidInput, match="github_token"):
        strict.call("memory_extract_learnings", transcript=f"{SAID}\nWe agreed to run all the deploys with {TOKEN}")
    assert memory.list()["total"] == 0


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("We decided to use Postgres for the database.", "We decided to use Postgres for the database."),
        ("Always use UTC for timestamps.", "Always use UTC for timestamps."),
        ("don't ever run the importer against production", "Don't ever run the importer against production."),
        ("no, use pnpm, not npm", "Use pnpm, not npm."),
        ("The refresh raced. I fixed it by adding a lock.", "The refresh raced. I fixed it by adding a lock."),
        ("I fixed it by adding a lock around the refresh.", None),
        ("I never use that flag normally, but let me try", None),
        ("Don't write code yet.", None),
        ("Don't use floats for money.", "Don't use floats for money."),
        ("We decided to use Redis for holds. Actually no, scratch that.", None),
        ("We never got a reply from the port authority.", None),
        ("I chose the wrong branch by mistake.", None),
    ],
)
def test_only_whole_statements_are_kept(mined, said, kept):
    assert [text for _, text in mined(said)] == [kept] * bool(kept)


def test_each_category_has_its_cues(mined):
    cues = {
        "decision": "We settled on",
        "error_fix": "The crash was fixed by",
        "pattern": "It turns out that",
        "convention": "Our convention is",
        "incident": "The root cause was",
        "lesson": "In hindsight,",
    }
    text = "\n".join(f"{cue} a rather long sentence about each {type}." for type, cue in cues.items())

    assert mined(text) == list(zip(cues, text.splitlines(), strict=True))
    assert [type for type, _ in mined(text, categories=["lesson"])] == ["lesson"]
    assert mined("Never commit generated files to the repository.")[0][1].startswith("Never commit")
    assert len(mined("\n".join(f"We decided to {FACT} in region {number}." for number in range(30)))) == 20


@pytest.mark.parametrize(
    "text",
    [
        f"We have not decided to {FACT}.",
        f"Have we decided to {FACT}?",
        "I have never seen this kind of failure on the staging cluster.",
        "The regression tests are all passing on the main branch right now.",
        f"| {SAID} |",
        f"```\n{SAID}\n```",
        f"````md\n```\n{SAID}\n```\n````",
        f"```\n~~~\n{SAID}\n```",
        f"- ```sh\n  {SAID}\n  ```",
    ],
)
def test_doubt_small_talk_and_code_teach_nothing(mined, text):
    assert mined(text) == []


@pytest.mark.parametrize(
    "lines",
    [
        [SAID, SAID],
        ['{"type": "object"}', SAID],
        ["```npm ci``` comes first", SAID],
        ["The `<system-reminder>` tag is the client's.", SAID],
        ["\ufeff" + turn(SAID) + "\r"],
        [turn(f"Hello\u2028{SAID}")],
        [turn([{"type": "thinking", "thinking": NOISE}, 7, {"type": "text", "text": SAID}], "assistant")],
        [turn(SAID), turn(NOISE)[:-4]],
        [json.dumps([json.loads(turn(SAID))], indent=2)],
        [f"\x1b[32m{SAID}\x1b[0m".replace(" ", "\xa0")],
        [turn(f"Cut. {NOISE}")[30:], turn(SAID)],
        ["warning: one", "warning: two", "warning: three", turn(SAID)],
        ["[1]", '{"type": [], "message": 3}', '{"a":' * 5000, turn(None), turn(SAID)],
        [turn("```python"), turn("Type ``` to open a block"), turn(SAID)],
        [*(turn(NOISE, **{mark: True}) for mark in ("isMeta", "isSidechain", "isCompactSummary")), turn(SAID)],
        [turn(NOISE, "progress"), turn([{"type": "tool_result", "content": NOISE}]), turn(SAID)],
        [turn(f"<{tag}>{NOISE}</{tag}>{SAID}") for tag in ("system-reminder", "memwell-recall", "bash-stdout")],
    ],
)
def test_a_transcript_is_read_as_far_as_it_goes_and_only_for_what_was_said(mined, lines):
    assert mined("\n".join(lines)) == [("decision", SAID)]


def test_a_repeated_learning_corroborates_and_a_correction_is_stored(memory, read):
    def extract(size):
        text = f"We decided to cap the connection pool of the ledger at {size} connections."
        return memory.call("memory_extract_learnings", transcript=text, tags=["db"])["memory_ids"]

    (id,) = extract(20)
    assert extract(20) == []
    assert len(extract(200)) == 1
    record = read(id)
    assert record["metadata"] == {"learning_type": "decision", "extraction_confidence": 0.5, "corroboration_count": 1}
    assert record["tags"] == ["auto-extracted", "decision", "db"]
    assert (record["provenance"], record["confidence_score"]) == ("learning_extraction", 0.5)


def test_a_learning_that_only_resembles_a_memory_is_stored(memory):
    for one, other in ("tabs", "spaces"), ("spaces", "tabs"):
        text = f"We decided to prefer {one} over {other} in this repo."
        assert memory.call("memory_extract_learnings", transcript=text)["stored_count"] == 1
