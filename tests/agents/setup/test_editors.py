import json
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memwell.agents.setup import guidance, jsonc, toml

TEXT = st.text('a/*"\\,}é', max_size=3)
VALUES = st.recursive(
    st.none() | st.integers(0, 9) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=5,
)
GAPS = ["", "", " ", "\n", "\n\t", "\r\n  ", ' // NOTE "},\n', "/* NOTE // ] */"]


def spelled(value, random):
    def gap():
        return random.choice(GAPS)

    if isinstance(value, dict):
        ends, items = "{}", [f"{json.dumps(key)}: {spelled(inner, random)}" for key, inner in value.items()]
    elif isinstance(value, list):
        ends, items = "[]", [spelled(inner, random) for inner in value]
    else:
        return json.dumps(value)
    comma = random.choice(["", ","]) if items else ""
    return ends[0] + ",".join(gap() + item + gap() for item in items) + comma + gap() + ends[1]


@settings(max_examples=150)
@given(st.dictionaries(TEXT, VALUES, max_size=4), VALUES, st.randoms(use_true_random=False))
def test_an_edit_changes_one_value_and_keeps_every_comment(document, value, random):
    text = spelled(document, random)
    assert jsonc.loads(text) == document
    added = jsonc.put(text, ("new", "list", 0), value)
    assert jsonc.loads(added) == document | {"new": {"list": [value]}}
    rest = iter(added)
    assert all(character in rest for character in "".join(text.split()))
    removed = jsonc.remove(added, ("new", "list", 0))
    assert (jsonc.loads(removed), removed.count("NOTE")) == (document, text.count("NOTE"))
    for key in document:
        assert jsonc.loads(jsonc.put(text, (key,), value)) == document | {key: value}
        assert jsonc.loads(jsonc.remove(text, (key,))) == {k: v for k, v in document.items() if k != key}


@pytest.mark.parametrize("text", ["{", "[]", '{"a" 1}', '{"a": 1 "b": 2}', "{,}", "{} x", "{1: 2}", "{/*}", "[" * 9999])
def test_what_is_not_a_json_object_is_refused(text):
    with pytest.raises(ValueError, match=r"."):
        jsonc.put(text, ("a",), 1)


def test_new_json_follows_the_indentation():
    assert jsonc.put('{\n\t"a": 1 // one\n}', ("b", "c"), 2) == '{\n\t"a": 1, // one\n\t"b": {\n\t\t"c": 2\n\t}\n}'


@pytest.mark.parametrize(
    "text",
    [
        "",
        'model = "x" # mine',
        "servers = { other = { command = 'o' } } # mine\n",
        "[servers.ours]\ncommand = 'old'\nargs = [\n  'a',\n]\n[servers.ours.env]\nA = '1'\n\n# mine\n[next]\nb = 1\n",
        "[servers]\nours.command = 'old'\n# mine\nother.command = 'o'\n",
    ],
)
def test_a_toml_table_comes_and_goes_without_taking_comments_along(text):
    table = {"command": "C:\\é", "args": [], "env": {"B": "2"}}
    added = toml.put(text, "servers", "ours", table)
    assert tomllib.loads(added)["servers"]["ours"] == table
    removed = toml.remove(added, "servers", "ours")
    assert "ours" not in removed
    assert ("# mine" in removed, "other" in removed) == ("# mine" in text, "other" in text)


def test_the_predecessors_section_ends_at_the_next_heading_outside_code():
    text = "# Rules\n## MCP Memory Server\n```sh\n# a comment\n```\n### Tools\nx\n## Mine\nkeep\n"
    assert guidance.without_predecessor(text) == "# Rules\n## Mine\nkeep\n"
