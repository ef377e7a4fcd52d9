"""The limits of docs/limits.md, each with a size that it allows and one that is far over."""

import json
import os
from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import NamedTuple

from memwell import Memwell
from memwell.importers import claude_code
from memwell.importers.rows import Row
from memwell.text.commands import commands_in
from memwell.text.entities import mentions_in
from memwell.text.learnings import learnings_in
from memwell.text.terms import terms_of
from memwell.text.wikilinks import wikilink_targets
from memwell.vault.notes import parse
from tests.limits import attempts
from tests.limits.attempts import call, ingest, load, padded_docx, sync, sync_header, write
from tests.support.documents import docx, pdf, xlsx

MB = 1_000_000


class Refused(NamedTuple):
    attempt: Callable[[int], str]
    under: int
    over: int
    says: str
    # Which of the two sizes take seconds.
    slow: str = ""


def _words(size):
    return ("Refunds need a second approver. " * (size // 32 + 1))[:size]


def _names(count):
    return [f"n{at}" for at in range(count)]


def _store(**fields):
    return call("memory_store", content="Text", **fields)


def _nested(depth):
    return reduce(lambda inner, _: {"a": inner}, range(depth), 1)


def _row(size):
    return '{"content": "Text", "embedding": "' + "a" * (size - 40) + '"}'


def _deep_row(depth):
    return '[{"content": "Text", "embedding": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}]"


def _far_cells(rows):
    return xlsx('<row><c r="ALL1"><v>1</v></c></row>' * rows)


def _spanned_cells(cells):
    return "<table><tr>" + "<td colspan=100 rowspan=100></td>" * cells + "<tr>" * 99 + "</table>Text"


def _entities(count, relationships=0):
    with Memwell() as memory:
        id = memory.store("Text")["memory"]["id"] if max(count, relationships) <= 1_000 else "1"
    named = [{"name": name, "type": "concept"} for name in _names(count)]
    related = [{"source": "n0", "target": "n1", "type": "uses"}] * relationships
    return call("memory_extract_entities", memory_id=id, entities=named, relationships=related)


REFUSED = {
    "content": Refused(lambda n: call("memory_store", content=_words(n)), MB, 100 * MB, "`content`", "under"),
    "title": Refused(lambda n: _store(title=_words(n)), 10_000, 10 * MB, "`title`"),
    "name": Refused(lambda n: _store(namespace="a" * n), 1_000, 10 * MB, "`namespace`"),
    "query": Refused(lambda n: call("memory_search", query=_words(n)), MB, 100 * MB, "`query`"),
    "tags": Refused(lambda n: _store(tags=_names(n)), 1_000, 100_000, "`tags`"),
    "cues": Refused(lambda n: _store(recall_when=_names(n)), 20, 100_000, "at most 20 cues"),
    "cue": Refused(lambda n: _store(recall_when=[_words(n)]), 300, 10 * MB, "at most 300 characters"),
    "files": Refused(lambda n: _store(files=_names(n)), 100, 100_000, "`files`"),
    "metadata size": Refused(lambda n: _store(metadata={"a": "b" * n}), MB - 10, 20 * MB, "`metadata`"),
    "metadata depth": Refused(lambda n: _store(metadata=_nested(n)), 32, 5_000, "32 deep"),
    "entities": Refused(_entities, 500, 50_000, "`entities`"),
    "relationships": Refused(lambda n: _entities(2, n), 1_000, 50_000, "`relationships`", "under"),
    "core memory": Refused(lambda n: call("core_memory_append", text=_words(n)), 2_000, MB, "core_memory_full"),
    "import items": Refused(
        lambda n: call("memory_import", data=[{"content": name} for name in _names(n)]), 500, 50_000, "`data`", "under"
    ),
    "transcript": Refused(
        lambda n: call("memory_extract_learnings", transcript=_words(n)),
        20 * MB,
        200 * MB,
        "`transcript`",
        "under over",
    ),
    "http body": Refused(attempts.post, 8 * MB, 80 * MB, "MCP_BODY_LIMIT", "under over"),
    "http rate": Refused(lambda n: attempts.burst("/api/none", n), 300, 1_000, "RATE_LIMITED", "under over"),
    "wiki rate": Refused(lambda n: attempts.burst("/publish/none", n), 15, 150, "RATE_LIMITED", "under over"),
    "hook input": Refused(attempts.hook_input, 16 * MB - 2, 64 * MB, "16000000 bytes"),
    "text file": Refused(lambda n: ingest("a.txt", _words(n)), MB, 50 * MB, "1,000,000 characters", "under"),
    "extracted text": Refused(
        lambda n: ingest("a.docx", docx(f"<w:p><w:r><w:t>{_words(n)}</w:t></w:r></w:p>")),
        MB,
        8 * MB,
        "1,000,000 characters",
        "under over",
    ),
    "document": Refused(lambda n: ingest("a.pdf", pdf("Text"), n, b"\0"), 100 * MB, 10**10, "100 MB", "under"),
    "html": Refused(lambda n: ingest("a.html", "<p>Text</p>", n), 10 * MB, 90 * MB, "10 MB", "under over"),
    "unpacked": Refused(lambda n: ingest("a.docx", padded_docx("a.png", n)), 199, 1_000, "200 MB", "under over"),
    "unpacked xml": Refused(lambda n: ingest("a.docx", padded_docx("a.xml", n)), 29, 100, "30 MB of XML", "under"),
    "pdf pages": Refused(lambda n: ingest("a.pdf", pdf(*["A"] * n)), 5_000, 20_000, "5,000 pages", "under over"),
    "sheet cells": Refused(lambda n: ingest("a.xlsx", _far_cells(n)), 5_000, 500_000, "5,000,000 cells", "under over"),
    "table cells": Refused(lambda n: ingest("a.html", _spanned_cells(n)), 500, 5_000, "5,000,000 cells", "under over"),
    "html depth": Refused(lambda n: ingest("a.html", "<div>" * (n - 2) + "Text"), 250, 10_000, "250 deep"),
    "csv cell": Refused(lambda n: ingest("a.csv", "a,b\nc," + "d" * n), 131_072, 900_000, "field limit", "under"),
    "gitignore": Refused(attempts.ingest_folder, MB, 50 * MB, "1 MB"),
    "json line": Refused(
        lambda n: load("a.jsonl", _row(50) + "\n" + _row(n)), 32 * MB, 99 * MB, "32,000,000", "under over"
    ),
    "json row": Refused(lambda n: load("a.json", f"[{_row(n)}]"), 32 * MB, 99 * MB, "32,000,000", "under over"),
    "json depth": Refused(lambda n: load("a.json", _deep_row(n)), 200, MB, "deeply nested"),
    "json number": Refused(
        lambda n: load("a.json", '[{"content": "Text", "embedding": ' + "9" * n + "}]"), 4_300, MB, "long a number"
    ),
    "imported note": Refused(lambda n: load("notes/a.md", "Text", n), 8 * MB, 80 * MB, "8 MB"),
    "vault note": Refused(lambda n: sync("Text", n), 6 * MB, 60 * MB, "6000000 bytes", "under"),
    "vault text": Refused(lambda n: sync(_words(n)), MB, 5 * MB, "1000000 characters", "under over"),
    "header size": Refused(lambda n: sync_header("# " + "a" * n), 2 * MB - 5, 5 * MB, "2000000 characters", "under"),
    "header depth": Refused(lambda n: sync_header(f"a: {'[' * n}{']' * n}"), 28, 100_000, "nested too deeply"),
    "header values": Refused(
        lambda n: sync_header(f"a: &a [{'1,' * 999}]\nb: [{'*a,' * n}]"), 198, 2_000, "too many values", "under over"
    ),
    "graph file": Refused(attempts.sync_graph, 10**9, 10**10, "1000000000 bytes", "under"),
}


def _note(key, value):
    return parse(f"---\n{key}: {value}\n---\nText", "a.md").fields[key]


def _lessons(count):
    return (f"We decided to keep the invoices of region {at} for ten years." for at in range(count))


def _learned_from_line(size):
    line = json.dumps({"type": "user", "message": {"role": "user", "content": next(_lessons(1))}})
    holding = claude_code.ProjectFiles("web", None, [], [write("session.jsonl", line, size)])
    return [row for step in claude_code.read(holding, ["decision"]).steps for row in step if isinstance(row, Row)]


# What is kept of an input of a given size, and the most that is.
CUT = {
    "term": (lambda n: terms_of("7" * n)[0], 80),
    "wikilinks": (lambda n: wikilink_targets("".join(f"[[{name}]]" for name in _names(n))), 1_000),
    "mentions": (lambda n: mentions_in(" ".join(f"{name}.py" for name in _names(n))), 100),
    "learnings": (lambda n: learnings_in(_lessons(n), ["decision"]), 20),
    "shell line": (lambda n: commands_in("a" * n)[0], 20_000),
    "note title": (lambda n: _note("title", "a" * n), 10_000),
    "note tags": (lambda n: _note("tags", ",".join(_names(n))), 1_000),
    "note files": (lambda n: _note("files", _names(n)), 100),
}


def refusal(name, size):
    """What was said, and how many memories there are afterwards. A model would only add to the time."""
    Path("no-model").mkdir()
    os.environ.update(
        MCP_MEMORY_DB_PATH=str(Path("memory.db").resolve()), MCP_MEMORY_MODEL=str(Path("no-model").resolve())
    )
    said = REFUSED[name].attempt(size)
    with Memwell() as memory:
        return said, memory.list()["total"]


def kept(name, size):
    return len(CUT[name][0](size))


def learned(size):
    return len(_learned_from_line(size))
