import json
import sqlite3
import tracemalloc
from contextlib import closing

import pytest

from memwell.errors import InvalidInput
from memwell.importers.formats import open_source
from memwell.importers.rows import BadRow, Row

FIRST = {"id": "1", "content": "Refunds above 500 € need\u2028a second approver.", "data": ["kept"]}
SECOND = {"id": "2", "content": "名前 🙂"}
BOTH = [FIRST, SECOND]


def dump(value, indent=None):
    return json.dumps(value, indent=indent, ensure_ascii=False)


def page(*memories, indent=2):
    return dump({"version": "1.0.0", "count": len(memories), "memories": memories}, indent)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "export.json"


def read_export(path):
    with open_source(path, lambda database: False) as source:
        return [found for step in source.steps for found in step]


def read(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_export(path)


def refusal(path):
    with pytest.raises(InvalidInput) as raised:
        read_export(path)
    message = str(raised.value)
    assert str(path) in message
    assert "JSON Lines" in message
    return message


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
@pytest.mark.parametrize(
    "text",
    [
        pytest.param(page(*BOTH), id="export"),
        pytest.param(dump({"data": BOTH, "overwrite": True}), id="tool arguments"),
        pytest.param(dump(BOTH, 2), id="array"),
        pytest.param(f"\n{dump(FIRST)}\n\n{dump(SECOND)}\n", id="lines"),
        pytest.param(f"{dump(FIRST, 2)}\n{dump(SECOND, 2)}", id="indented objects"),
        pytest.param(page(FIRST) + page() + page(SECOND), id="pages"),
        pytest.param(f"{page(FIRST, indent=None)}\n\ufeff{page(SECOND, indent=None)}", id="joined files"),
    ],
)
def test_every_shape_gives_the_same_memories(path, text, encoding, newline):
    items = read(path, text.replace("\n", newline).encode(encoding))
    assert [row.item for row in items] == BOTH


def test_a_single_memory(path):
    assert read(path, dump(FIRST, 2)) == [Row("line 1", FIRST)]


@pytest.mark.parametrize("text", [page(), "[]"])
def test_an_export_of_an_empty_store_has_no_items(path, text):
    assert read(path, text) == []


def test_an_item_that_is_no_object_has_a_problem_and_fields_are_left_to_the_caller(path):
    assert read(path, dump([FIRST, None, {"title": 7}])) == [
        Row("item 1", FIRST),
        BadRow("item 2", "It is not a JSON object."),
        Row("item 3", {"title": 7}),
    ]


def test_items_are_counted_across_pages(path):
    items = read(path, f"{page(FIRST, indent=None)}\n\n{page(SECOND)}")
    assert [item.place for item in items] == ["item 1", "item 2"]


@pytest.mark.parametrize("position", [0, 1, 2])
@pytest.mark.parametrize(
    ("bad_line", "problem"),
    [
        pytest.param(b'{"content": "cut', "cut short", id="cut"),
        pytest.param(b"{'content': 1}", "at column 2", id="quotes"),
        pytest.param(b'{"content": "caf\xe9"}', "not UTF-8", id="latin-1"),
        pytest.param(b'{"a":' * 100_000, "deeply nested", id="nested"),
        pytest.param(b'{"content": ' + b"1" * 5000 + b"}", "Too long a number", id="number"),
        pytest.param(b"42", "not a JSON object", id="scalar"),
    ],
)
def test_a_bad_line_does_not_stop_the_others(path, bad_line, problem, position):
    lines = [dump(FIRST).encode(), dump(SECOND).encode()]
    lines.insert(position, bad_line)
    items = read(path, b"\r\n".join(lines))
    assert [item.place for item in items] == ["line 1", "line 2", "line 3"]
    assert problem in items.pop(position).reason
    assert [row.item for row in items] == BOTH


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "it is empty"),
        (b"\xef\xbb\xbf \r\n", "it is empty"),
        (b'{\n"memories": [\n{"content": "a"}', "cut short at line 3"),
        (b'[{"content": "a"},\n{"content": "b"}', "cut short at line 2"),
        (b'{"memories": [{"content": "a', "cut short at line 1"),
        (b'{"memories": []}\n{"memories": [', "cut short at line 2"),
        (b'[\n{"content": "a"}\n{"content": "b"}]', ") at line 3"),
        (b'[{"content": "caf\xe9"}]', "not UTF-8 at line 1"),
        pytest.param(b"[" * 100_000, "deeply nested", id="nested"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "a binary file"),
        (b"\0\0\xff\xff\xff", "a binary file"),
        (b"# Notes\n\nWe deploy on Fridays.", "at line 1"),
        (b'{"name": "web"}', "holds no memories"),
        (b'{"memories": "none"}', "holds no memories"),
    ],
)
def test_an_unusable_file_is_refused_with_its_cause(path, content, cause):
    path.write_bytes(content)
    assert cause in refusal(path)


def test_an_export_cut_at_any_byte_is_refused(path):
    whole = page(*BOTH).encode()
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        assert refusal(path).startswith("Cannot import")


def test_a_missing_file_and_an_empty_folder_are_refused(path):
    assert "no such file" in refusal(path)
    assert "without Markdown files" in refusal(path.parent)


def test_a_database_is_called_one(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("CREATE TABLE memories (content)")
    assert "an SQLite database" in refusal(path)


@pytest.mark.parametrize("indent", [None, 2])
def test_a_large_file_is_never_held_whole(path, indent, monkeypatch):
    monkeypatch.setattr("memwell.importers.json_file._LONGEST_PROBE", 100_000)
    path.write_text(page(*[{"content": "word " * 1_000}] * 1_000, indent=indent))
    tracemalloc.start()
    try:
        with open_source(path, lambda database: False) as source:
            assert sum(1 for _ in source.steps) == 1_000
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 4
    finally:
        tracemalloc.stop()
