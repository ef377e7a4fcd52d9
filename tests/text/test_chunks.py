import re
import textwrap
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memwell.text.chunks import ContentType, content_type_of, has_markdown_headings, located_chunks

FIRST = "Invoices go out on Fridays. Finance checks them a day earlier."
SECOND = "Refunds take five working days. Support may speed them up."

documents = st.lists(
    st.sampled_from(
        ["word", " ", "\n", "\n\n", ". ", "。", "\n# ", "\n```\n", "\ndef f():", "\n@a", "x" * 130, " " * 130]
    ),
    min_size=10,
    max_size=80,
).map("".join)


def split_document(content, content_type, size, overlap):
    return [chunk.text for chunk in located_chunks(content, content_type, size, overlap)]


@pytest.mark.parametrize("content_type", ["text", "structured"])
def test_paragraphs_are_packed_up_to_the_size(content_type):
    two = f"{FIRST}\n\n{SECOND}"
    assert split_document(f"{two}\n \n{FIRST}\n", content_type, len(two), 0) == [two, FIRST]
    assert split_document(two, content_type, len(two) - 1, 0) == [FIRST, SECOND]


@pytest.mark.parametrize(
    "sentences",
    [
        ["The tenant pays the rent monthly. ", "Acme Inc. and the U.S. office keep it under Sec. 4 hereof."],
        ["甲方应当按时支付租金" * 4 + "。", "乙方应当保持房屋整洁" * 4 + "！"],
    ],
)
def test_legal_text_is_cut_at_sentence_ends(sentences):
    assert split_document("".join(sentences), "legal", 70, 0) == [text.strip() for text in sentences]


@pytest.mark.parametrize(
    "declaration",
    [
        '# Cached.\n@route(\n    "/a",\n)\nasync def load():\n    a = 1\n\n    return a',
        "/**\n * Loads it.\n */\nexport default async function load() {\n\n  return 1;\n}",
        "#[derive(Debug)]\npub(crate) struct Invoice {\n\n    total: u32,\n}",
        "// Loads it.\nstatic int *load(void)\n{\n\n    return 0;\n}",
        "RETRY_DELAYS: list[int] = [\n    1,\n\n    2,\n]",
    ],
)
def test_a_declaration_stays_whole_with_its_comments_and_decorators(declaration):
    before = "class Billing:\n    def total(self):\n        return sum(self.lines)"
    assert split_document(f"{before}\n{declaration}", "code", 100, 0) == [before, declaration]


def test_code_without_declarations_is_cut_at_blank_lines():
    blocks = ["echo one\necho two\necho three", "echo four\necho five\necho six"]
    assert split_document("\n\n".join(blocks), "code", 50, 0) == blocks


@pytest.mark.parametrize(
    "sections",
    [
        [FIRST, f"# Billing\n{FIRST}", f"## Refunds\n\n{SECOND}"],
        [f"---\ntitle: Money\n---\n{FIRST}", f"Billing\n=======\n{FIRST}", f"Refunds\n---\n{SECOND}"],
        ["# Setup\n```sh\n# not a heading\nmake\n```", f"# Billing\n#hashtag {FIRST}"],
        ["# Setup\n````md\n```\n# not a heading\n~~~~\n````", f"# Billing\n{FIRST}"],
        ["# Setup\n~~~\nnever closed, so\n# not a heading, nor a new chunk"],
        [f"# Handbook\n\n## Billing\n{FIRST}"],
    ],
)
def test_markdown_gives_one_chunk_per_section(sections):
    assert split_document("\n\n".join(sections), "markdown", 512, 0) == sections


def test_a_long_section_repeats_its_heading():
    chunks = split_document(f"## Money\n\n{FIRST}\n\n{SECOND}", "markdown", 100, 0)
    assert chunks == [f"## Money\n\n{FIRST}", f"## Money\n\n{SECOND}"]


def test_a_long_paragraph_is_cut_at_whitespace_or_else_hard():
    assert split_document("invoice " * 24, "text", 100, 0) == [("invoice " * 12).strip()] * 2
    assert split_document("x" * 250, "text", 100, 0) == ["x" * 100, "x" * 100, "x" * 50]


def test_a_scrap_joins_its_neighbour():
    assert split_document(f"Hi.\n\n{FIRST}\n\nBye.", "text", len(FIRST), 0) == [f"Hi.\n\n{FIRST}\n\nBye."]


@pytest.mark.parametrize(("overlap", "repeated"), [(20, ""), (50, "Finance checks them a day earlier."), (500, FIRST)])
def test_the_overlap_is_whole_sentences_of_the_chunk_before(overlap, repeated):
    chunks = split_document(f"{SECOND}\n\n{FIRST}\n\n{SECOND}", "text", 100, overlap)
    assert chunks[2:] == [f"{repeated}\n\n{SECOND}".lstrip()]


@pytest.mark.parametrize("joint", ["\n\n", " "], ids=["paragraphs", "one paragraph"])
@pytest.mark.parametrize("width", [40, 1_000], ids=["wrapped", "long lines"])
def test_every_chunk_begins_with_its_heading_and_then_a_sentence(joint, width):
    body = joint.join(textwrap.fill(text, width) for text in [FIRST, SECOND] * 3)
    chunks = split_document(f"# Intro\n\n{FIRST}\n\n## Money\n\n{body}", "markdown", 100, 50)
    assert len(chunks) > 4
    for chunk in chunks[1:]:
        assert re.match(r"## Money\n\n(Invoices|Finance|Refunds|Support)\s", chunk)
        assert chunk.count("## Money") == 1


@pytest.mark.parametrize(
    ("content", "expected"),
    [("# Money\r\n\r\nText", True), ("Text\n\n## Money\nText", True), ("# Load it\nload()", False), (FIRST, False)],
)
def test_markdown_is_known_by_its_headings(content, expected):
    assert has_markdown_headings(content) == expected


def test_text_without_spaces_overlaps_too():
    assert split_document("甲" * 100 + "乙" * 50, "text", 100, 5) == ["甲" * 100, "甲" * 5 + "乙" * 50]


@pytest.mark.parametrize("content_type", get_args(ContentType))
def test_only_blank_content_gives_no_chunks(content_type):
    assert split_document(" \r\n", content_type, 100, 50) == []
    assert split_document("#", content_type, 100, 50) == ["#"]


def test_a_size_of_nothing_is_refused():
    with pytest.raises(ValueError, match="at least 1"):
        split_document(FIRST, "text", 0, 0)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(documents, st.sampled_from(get_args(ContentType)))
def test_no_text_is_dropped_and_chunks_stay_near_the_size(content, content_type):
    chunks = split_document(content, content_type, 100, 0)
    kept = iter("".join(chunks))
    assert all(character in kept for character in "".join(content.split()))
    assert all(0 < len(chunk) < 180 for chunk in chunks)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(documents, st.sampled_from(get_args(ContentType)))
def test_windows_line_ends_give_the_same_chunks(content, content_type):
    windows = content.replace("\n", "\r\n")
    assert split_document(windows, content_type, 100, 30) == split_document(content, content_type, 100, 30)


@pytest.mark.parametrize(
    ("suffix", "expected"),
    [(".md", "markdown"), (".PY", "code"), (".yaml", "structured"), (".txt", "text"), ("", "text")],
)
def test_a_suffix_chooses_the_content_type(suffix, expected):
    assert content_type_of(suffix) == expected
