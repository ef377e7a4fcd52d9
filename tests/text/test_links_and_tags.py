"""Links and tags, as Obsidian reads them."""

import pytest

from memwell.text.hashtags import inline_tags
from memwell.text.link_resolver import Resolver

PATHS = ["todo.md", "work/todo.md", "work/q1/plan.md", "home/list.md", "work/list.md", "C.md", "C++.md", "a_b.md"]


@pytest.mark.parametrize(
    ("target", "source", "found"),
    [
        ("../todo", "work/q1/plan.md", "work/todo.md"),
        ("./todo", "home/list.md", None),
        ("todo", "work/q1/plan.md", "todo.md"),
        ("list", "work/q1/plan.md", "work/list.md"),
        ("q1/Plan.md", "C.md", "work/q1/plan.md"),
        ("C++", "todo.md", "C++.md"),
        ("C#", "todo.md", None),
        ("a-b", "todo.md", "a_b.md"),
    ],
)
def test_a_link_goes_by_path_then_name_then_the_nearest_folder(target, source, found):
    assert Resolver((path, []) for path in PATHS).resolve(target, source) == found


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        ("[[x|open #later]]", []),
        ('<b style="color: #ff4d4f">red</b>', []),
        ("#2fa and #1984", ["2fa"]),
        ("#हिन्दी", ["हिन्दी"]),
        ("#inbox/to-read, #done.", ["inbox/to-read", "done"]),
        ("page#part `#code` <!-- #hidden -->", []),
    ],
)
def test_tags(text, tags):
    assert inline_tags(text) == tags
