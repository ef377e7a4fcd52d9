"""Each parser as a function of bytes, which asserts what must hold of its result."""

import json
import tempfile
from contextlib import suppress
from functools import cache
from io import BytesIO
from itertools import pairwise
from pathlib import Path
from typing import get_args
from zipfile import ZipFile

from memwell.clients.core.transcripts import Reading, files
from memwell.errors import InvalidInput
from memwell.importers import dates, formats, transcripts, vector_memory
from memwell.importers.claude_code import ProjectFiles
from memwell.importers.claude_code import read as read_holding
from memwell.importers.documents import number_formats
from memwell.importers.documents.formats import extract
from memwell.importers.memory_graph.rows import SourceRow
from memwell.importers.rows import Row
from memwell.operations.transfer.item_fields import new_memory, read_item
from memwell.records import LearningCategory, Memory
from memwell.text import (
    chunks,
    commands,
    diffs,
    entities,
    hashtags,
    learnings,
    periods,
    relations,
    rules,
    sameness,
    tags,
    terms,
    times,
    words,
)
from memwell.text import names as naming
from memwell.text.link_resolver import Resolver
from memwell.text.passages import PASSAGE_BYTES, split_passages
from memwell.text.sanitize import sanitize
from memwell.text.wikilinks import link_targets, wikilink_targets
from memwell.trust import conflicts, redaction
from memwell.vault import frontmatter, graph_file, notes, patching
from tests.support.documents import docx, pdf, pptx, xlsx

CATEGORIES = get_args(LearningCategory)
NOW = times.to_millis("2026-03-02")
MAX_CHARACTERS = 1_000_000


def of_text(read):
    return lambda data: read(data.decode(errors="replace"))


@cache
def _scratch():
    return tempfile.TemporaryDirectory()


def _saved(name, data):
    path = Path(_scratch().name, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


@of_text
def analyser(text):
    stored = terms.terms_of(text)
    assert set(terms.query_terms(text)) | set(terms.identifiers_in(text.replace("’", "'"))) <= set(stored)
    assert all(term.split() == [term] for term in stored)
    sameness.fingerprint(text)


@of_text
def instant(text):
    millis = times.to_millis(text, end_of_day=True)
    assert times.to_millis(times.to_iso(millis)) == millis


@of_text
def period(text):
    found = periods.period_in(text, NOW)
    assert found is None or found.start < found.end


@of_text
def foreign_time(text):
    for is_local in (False, True):
        assert times.to_iso(dates.read_time(text, is_local=is_local, end_of_day=is_local))


@of_text
def passages(text):
    spans = split_passages(text)
    assert (spans[0][0], spans[-1][1]) == (0, len(text))
    assert all(one[0] <= other[0] <= one[1] for one, other in pairwise(spans))
    assert all(len(text[start:end].encode()) <= PASSAGE_BYTES for start, end in spans)


def chunker(kind):
    @of_text
    def read(text):
        kept = "".join(chunk.text for chunk in chunks.located_chunks(text, kind, 100, 0))
        assert set(kept.split()) or not text.strip()
        # Only Markdown repeats anything: its headings.
        assert kind == "markdown" or "".join(kept.split()) == "".join(text.split())

    return read


@of_text
def names(text):
    found = entities.mentions_in(text)
    assert len({mention.entity for mention in found}) == len(found) <= entities.MOST_MENTIONS
    assert all(entities.possible_names(text))
    sentences = words.sentences_of(text[:4_000])
    known = naming.learn([sentences, sentences])
    for sentence in sentences:
        spans = [span[:2] for span in naming.spans_in(sentence, known)]
        assert all(source != target for source, target, _ in relations.stated_in(sentence, spans))


@of_text
def lessons(text):
    found = learnings.learnings_in([text], CATEGORIES)
    assert len(found) <= learnings.MOST_LEARNINGS
    assert all(15 <= len(learning.content) <= 500 for learning in found)


@of_text
def shell_line(text):
    found = commands.commands_in(text)
    assert not any("\n" in command for command in found)
    commands.is_triggered("git push*", found)


@of_text
def marked_words(text):
    assert "".join(piece for piece, _ in terms.marked(text, terms.query_terms(text[:100]))) == text


@of_text
def diff(text):
    lines = diffs.diff_lines(*_halves(text))
    before, after = (half.replace("\r\n", "\n") for half in _halves(text))
    assert "\n".join(line for change, line in lines if change != "add") == before
    assert "\n".join(line for change, line in lines if change != "del") == after


@of_text
def tag_pair(text):
    one, other = (tags.spelling(half)[: tags.LONGEST_TAG] for half in _halves(text))
    if tags.is_readable(one) and tags.is_readable(other):
        assert tags.needed_similarity(one, other) == tags.needed_similarity(other, one) >= tags.LEAST_SIMILARITY


@of_text
def secrets(text):
    found = redaction.find_secrets(text)
    assert all(0 <= start < end <= len(text) for _, start, end in found)
    assert all(one.end <= other.start for one, other in pairwise(found))
    redaction.scrub_all({"password": text, text: "value"})


@of_text
def wording(text):
    old, new = (conflicts.statement(Memory("1", half), text[:100]) for half in _halves(text))
    conflicts.compare(old, new, 0.9).verdict(None)


@of_text
def sanitiser(text):
    clean = sanitize(text)
    assert "\x1b" not in clean
    assert sanitize(clean) == clean


@of_text
def header(text):
    keys = frontmatter.load(text)
    assert frontmatter.load(frontmatter.dump(keys)) == keys


@of_text
def wikilinks(text):
    assert all(target in text for target in wikilink_targets(text))


@of_text
def inline_tags(text):
    assert all(f"#{tag}" in text and not tag.isdecimal() for tag in hashtags.inline_tags(text))
    assert all(tag.strip() for tag in hashtags.listed_tags(text))


@of_text
def resolved_links(text):
    paths = text.split("\n")
    resolver = Resolver((path, [path[::-1]]) for path in paths)
    assert all(resolver.resolve(target, paths[0]) in (None, *paths) for target in link_targets(text) + paths[:50])


@of_text
def rule_text(text):
    assert all(rule.text.strip() for rule in rules.rules_in(text))


@of_text
def number_format(text):
    for value in (0, 7.5, -1234.567, 1e300):
        assert isinstance(number_formats.number(value, text), str)


def packed_export(data):
    file = BytesIO()
    with ZipFile(file, "w") as archive:
        archive.writestr("memories.json", data)
    importer("export.zip")(file.getvalue())


@of_text
def note(text):
    notes.is_conflicted(text)
    fields = notes.parse(text, "note.md").fields
    memory = Memory("1", "Other text.", title="Other title", tags=fields.get("tags", ()))
    assert fields["content"]
    assert notes.parse(patching.edited(text, "note.md", memory), "note.md").fields["content"] == memory.content


def graph(data):
    ours = graph_file.decode(data, "graph.json")
    merged = graph_file.decode(graph_file.encode(graph_file.merge(ours, ours)), "graph.json")
    assert len(merged["memories"]) <= len(ours["memories"])
    graph_file.without(merged, {"1"}, "2026-03-02")


@of_text
def transcript(text):
    assert all(turn.strip().encode() for turn in transcripts.spoken_text(text))


def turns_of(client):
    def read(data):
        (saved,) = files(client.name, [("session", _saved("session.jsonl", data))])
        turns = list(client.read(saved, Reading()))
        assert all(one.position <= other.position for one, other in pairwise(turns))
        assert all(turn.text.strip() for turn in turns if turn.kind == "said")
        assert json.dumps(turns, ensure_ascii=False).encode()

    return read


def _check_rows(source):
    """A row is refused, or else it can be stored."""
    for found in (found for step in source.steps for found in step):
        if isinstance(found, Row):
            with suppress(InvalidInput):
                fields, _ = read_item(found.item, has_local_times=source.has_local_times)
                whole = new_memory(fields), found.entities, found.relationship
                assert json.dumps(whole, ensure_ascii=False, allow_nan=False).encode()


def importer(name):
    """Reads a file of this name, or the folder that the name begins with."""

    def read(data):
        path = _saved(name, data)
        with formats.open_source(path.parent if "/" in name else path, lambda _: False) as source:
            _check_rows(source)

    return read


def claude_session(data):
    _check_rows(read_holding(ProjectFiles("web", None, [], [_saved("session.jsonl", data)]), CATEGORIES))


@of_text
def vector_row(text):
    row = dict(zip(("content", "tags", "created_at", "tag_data", "category"), text.split("|"), strict=False))
    row |= {"updated_at": row.get("created_at"), "snapshot_id": "1"}
    assert json.dumps(
        [vector_memory._parse_memory(row)[0].memory, vector_memory._parse_snapshot(row)], ensure_ascii=False
    ).encode()


@of_text
def graph_row(text):
    for row in (SourceRow(cell=cell) for cell in text.split("|", 3)):
        values = row.text("cell"), row.time("cell"), row.parsed("cell", []), row.parsed("cell", {})
        assert json.dumps(values, ensure_ascii=False, allow_nan=False).encode()


def document(suffix):
    """The bytes are the text or markup within the file, since a changed archive would only fail its checksum."""
    wrap = {"docx": docx, "xlsx": xlsx, "pptx": pptx, "pdf": lambda text: pdf(text).encode()}.get(suffix)

    def read(data):
        text = extract(_saved(f"document.{suffix}", of_text(wrap)(data) if wrap else data), MAX_CHARACTERS).text
        assert 0 < len(text) <= MAX_CHARACTERS
        assert b"\0" not in text.encode()

    return read
