"""A part of a document that a hook shows can be read, and says where it is from."""

import pytest

from memwell.recall.fragments import readable
from memwell.records import Memory
from tests.support.agent import write

README = """\
---
title: Shop
---
<p align="center"><img src="logo.png" alt="Logo"></p>

# Shop

[![Build](https://ci.example/b.svg)](https://ci.example) ![Stars](https://x.example/s.svg)

## Network

<!-- Ask Ann before changing this. -->
<details><summary>Errors</summary>On <b>ECONNRESET</b>, pass a `List<String>` of [proxies](docs/p.md).</details>
"""


def test_a_hook_shows_a_chunk_without_markup_and_with_its_place(client, project, memory):
    memory.ingest(path=str(write(project / "docs" / "guide.md", README)))
    line = client.fail("npm error code ECONNRESET").splitlines()[2]
    assert line.endswith(
        "] From …/docs/guide.md > Shop > Network: Errors On ECONNRESET, pass a `List<String>` of proxies."
    )


def shown(text, source="a.md", index=1, passage=None):
    chunk = Memory("id", text, parent_id="parent", chunk_index=index, source=source)
    return readable(chunk, passage or text).removeprefix(f"From {source}: ")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Keep it. <!-- the comment goes on", "Keep it."),
        ("of a comment -->\nKeep it.", "Keep it."),
        ('Keep it. <a href="https://exa', "Keep it."),
        ('width="40" alt="x"> Keep it.', "Keep it."),
        ("Keep it. [![Build](https://ci.exa", "Keep it."),
        ("it](https://x.example/a) and [two\nlines](https://x.example).", "it and two lines."),
        ('src="https://x.example/b.svg"></a> Keep it.', "Keep it."),
        ("author: Ann\n---\nKeep it.", "Keep it."),
        ("[![A][a]][b] Keep it.\n\n[a]: https://x.example/a.svg", "Keep it."),
        ("<style>p { color: red }</style>Keep&nbsp;it &amp; go.", "Keep it & go."),
        ('<Tabs group="os">Keep it.</Tabs>', "Keep it."),
        ('<div align="center">\n<img src="a.png">\n</div>', ""),
    ],
)
def test_markup_goes_even_where_a_chunk_cuts_it(text, expected):
    assert shown(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Use `<div>` and ``<!-- a -->``.",
        "```html <b>x</b> ```",
        "A Map<K, V> or List<String> for <your name>, if a<b and c>d, or a < b.",
        "Call handlers[0](event), and draft --> sent.",
    ],
)
def test_code_and_prose_stay(text):
    assert shown(text) == text


def test_a_source_file_stays_as_it_is():
    assert shown("return <div>{name}</div>", "a.tsx") == "return <div>{name}</div>"


@pytest.mark.parametrize("header", ["---\r\ntitle: A\r\ntags:\r\n  - b\r\n---\r\n", '+++\ntitle = "A"\n+++\n'])
def test_front_matter_goes(header):
    assert shown(f"\ufeff{header}Keep it.", index=0) == "Keep it."


def test_a_passage_that_begins_within_markup_shows_none_of_it():
    assert shown("Start. <!-- one two --> Keep it.", passage="…two --> Keep it.") == "…Keep it."
