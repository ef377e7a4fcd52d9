"""Inputs that once crashed a parser, were misread, or took minutes where they now take a moment."""

import json

import pytest

from memwell.errors import InvalidInput
from memwell.importers import claude_code
from memwell.importers.formats import open_source
from memwell.importers.note_file import read_note
from memwell.importers.rows import BadRow
from memwell.records import Memory
from memwell.settings import SettingsSource
from memwell.text.diffs import diff_lines
from memwell.text.unicode import normalize
from memwell.vault import notes, patching
from tests.parsers.targets import TARGETS

ACCENTS = "\u0301\u0316" * 100_000


def imported(path, text):
    path.write_text(text, encoding="utf-8")
    with open_source(path, lambda _: False) as source:
        return [found for step in source.steps for found in step]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("analyser", ACCENTS),
        ("tags", ACCENTS),
        ("wording", "a" * 300_000),
        ("claude index", "[" + "](" * 100_000),
        ("csv", "a," * 30_000 + "\n" + "b\n" * 30_000),
        ("notes", '---\na: "\\UFFFFFFFF"\n---\nText'),
        ("basic-memory", "---\na: " + "[a," * 10_000 + "\n---\nText"),
        ("graph file", '{"entities": [{"id": "1", "namespace": [1]}, {"id": "2", "namespace": 2}]}'),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_the_invariant_holds(name, text):
    TARGETS[name].read(text.encode())


def test_tables_nested_without_end_are_refused():
    with pytest.raises(InvalidInput, match="250 deep"):
        TARGETS["html"].read(b"<table>" * 5_000)


def test_a_long_text_is_normalised_like_a_short_one():
    assert normalize("NFKC", "e\u0301 ｶﾞ 한 " * 500 + "🙂" * 200) == "é ガ 한 " * 500 + "🙂" * 200


@pytest.mark.parametrize("number", ["9" * 20_000, "1e" + "9" * 30], ids=["digits", "exponent"])
@pytest.mark.parametrize("before", [0, 65_000])
def test_a_huge_number_is_refused_unless_it_is_in_a_string(tmp_path, number, before):
    content = '\\"' * (before // 4) + "a"
    with pytest.raises(InvalidInput, match="too long a number"):
        imported(tmp_path / "a.json", f'[{{"content": {json.dumps(content)}, "n": {number}}}]')
    (row,) = imported(tmp_path / "a.json", json.dumps([{"content": content + number}]))
    assert row.item["content"] == content + number


def test_a_line_of_broken_entities_is_given_up_on(tmp_path):
    good = '{"type":"entity","name":"Li","entityType":" Person "}\n'
    first, *rest = imported(tmp_path / "a.jsonl", good + '{"type":"entity"' * 50_000)
    assert first.entities == (("Li", "person"),)
    assert [type(found) for found in rest] == [BadRow] * 100


def test_headers_past_the_tenth_stay_in_the_text(tmp_path):
    (path := tmp_path / "a.md").write_text("---\na: 1\n---\n" * 11 + "Text")
    assert read_note(path)[:2] == ({"a": 1}, "---\na: 1\n---\nText")


def test_a_note_whose_lines_end_in_cr_keeps_its_header_and_its_line_ends():
    text = "---\rtitle: Plan\raccess_level: restricted\r---\rOne\rTwo\r"
    assert notes.parse(text, "a.md") == notes.parse(text.replace("\r", "\n"), "a.md")
    assert patching.edited(text, "a.md", Memory("1", "One\nSix", title="Plan")) == text.replace("Two", "Six")
    assert notes.is_conflicted("a\r<<<<<<< ours\rb\r=======\rc\r>>>>>>> theirs\r")
    assert notes.parse("One\nTwo\rSix", "a.md").fields["content"] == "One\nTwo\rSix"


def test_a_diff_of_repeating_lines_ends_and_one_of_a_long_text_stays_exact():
    before, after = ([str(step * at % 100) for at in range(2_900)] for step in (1, -1))
    assert [line for change, line in diff_lines("\n".join(before), "\n".join(after)) if change != "del"] == after
    long = "\n".join(map(str, range(10_000)))
    changed = [line for change, line in diff_lines(f"a\n{long}\nb", f"c\n{long}\nd") if change != "ctx"]
    assert changed == ["a", "c", "b", "d"]


@pytest.mark.parametrize("line", ["[" * 100_000, '{"cwd": "/a\\u0000b"}'], ids=["nested", "nul"])
def test_odd_settings_and_transcripts_do_not_stop_the_search_for_claude_s_notes(home, line):
    (project := home / ".claude" / "projects" / "web").mkdir(parents=True)
    for path in (home / ".claude" / "settings.json", project / "session.jsonl"):
        path.write_text(line)
    assert [holding.name for holding in claude_code.find_projects(SettingsSource())] == ["web"]
