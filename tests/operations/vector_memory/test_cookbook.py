import json
import re
from functools import partial

import pytest

from memwell import Memwell
from memwell.operations.vector_memory import TOOLS
from memwell.operations.vector_memory.cookbook import MARKS, NO_MATCH

LEVELS = ["Identity & Quick Start", "Practical Usage", "Advanced Patterns", "Architecture & Internals"]
KEYS = re.findall(
    r"\S+",
    """cookbook-usage gates-rules store search statistics task-management brain-docs agent-coordination integration
    debugging cleanup workflow governance task-integration technical-debt-integration
    constitutional-learn-protocol self-improvement lightweight-lawyer-gate""",
)
TITLES = [f"{key.replace('-', ' ').title()} Scenarios" for key in KEYS]
ECHO = {"success": True, "level": 0, "limit": 10, "offset": 0} | dict.fromkeys(["query", *MARKS])


@pytest.fixture
def cookbook(db_path):
    with Memwell(db_path) as memory:
        yield partial(memory.call, "cookbook")


@pytest.fixture
def cases(cookbook):
    return lambda **filters: cookbook(include="cases", **filters)["cases"]


def passages(text):
    return set(re.findall(r"^## (.+)", text, re.MULTILINE))


@pytest.mark.parametrize(
    ("include", "fields"),
    [
        ("init", {"critical", "warning", "quick_start", "available_resources"}),
        ("docs", {"docs", "message"}),
        ("categories", {"categories", "message"}),
        ("cases", {"cases", "message"}),
        ("all", {"docs", "categories", "cases", "message"}),
    ],
)
def test_each_mode_has_its_fields(cookbook, include, fields):
    answer = cookbook(include=include)
    assert {name: answer[name] for name in answer.keys() - fields} == ECHO | {"include": include}
    assert fields <= answer.keys()


def test_init_is_the_quick_start_and_an_index(cookbook):
    answer = cookbook()
    assert answer["quick_start"] == cookbook(include="docs")["docs"]["content"]
    resources = answer["available_resources"]
    assert {name.removeprefix("cookbook_"): set(fields) - {"usage"} for name, fields in resources.items()} == {
        "docs": {"levels", "level_names"},
        "cases": {"categories", "count"},
        "cognitive": {"values"},
        "strict": {"values"},
        "priority": set(),
        "search": set(),
        "categories": set(),
    }
    assert resources["cookbook_docs"]["level_names"] == LEVELS
    for resource in resources.values():
        arguments = json.loads("{" + re.sub(r"(\w+)=", r'"\1":', resource["usage"]) + "}")
        hinted = cookbook(**arguments)
        assert hinted["success"]
        assert NO_MATCH not in str(hinted)


@pytest.mark.parametrize(("level", "name"), list(enumerate(LEVELS)))
def test_docs_give_one_level(cookbook, level, name):
    docs = cookbook(include="docs", level=level)["docs"]
    assert (docs["level"], docs["level_name"]) == (level, name)
    assert re.findall(r"^# (.+)", docs["content"], re.MULTILINE) == [name]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("include", "index"),
        ("level", -1),
        ("level", 4),
        ("priority", "high,low"),
        ("cognitive", "strict"),
        ("strict", "deep"),
    ],
)
def test_a_bad_value_is_refused_by_name(cookbook, name, value):
    answer = cookbook(**{name: value})
    assert (answer["success"], answer["error"]) == (False, f"Invalid {name}")
    assert name in answer["message"]


def test_categories_are_paged_and_filtered(cookbook):
    def page(**arguments):
        found = cookbook(include="categories", **arguments)["categories"]
        assert found["keys"] == [entry["key"] for entry in found["categories"]]
        return found["keys"], found["count"], found["total"], found["offset"]

    assert page() == (KEYS[:10], 10, 18, 0)
    assert page(offset=16) == (KEYS[16:], 2, 18, 16)
    assert page(limit=0, offset=-5) == (KEYS[:1], 1, 18, 0)
    assert page(query="LAWYER GATE") == (KEYS[-1:], 1, 1, 0)
    assert page(query="bug hunts")[0] == ["debugging"]
    assert page(query="hunts bug")[0] == []
    assert cookbook(limit=99)["limit"] == 50


def test_unfiltered_cases_are_whole_and_short(cases):
    everything = cases(limit=1, query=" ", priority="", case_category=",")
    assert [(entry["key"], entry["title"]) for entry in everything["categories"]] == list(
        zip(KEYS, TITLES, strict=True)
    )
    assert everything["content"] == "\n\n".join(cases(case_category=key)["content"].split("\n\n# ")[0] for key in KEYS)
    assert len(everything["content"]) < 15_000


@pytest.mark.parametrize(
    ("names", "numbers"),
    [
        ("gates-rules", [1]),
        ("SEARCH, store", [2, 3]),
        ("integration", [8]),
        ("n doc,nothing", [6]),
        ("Task Creation", [5]),
        ("task decomposition", [5]),
        ("Task Status", [5]),
    ],
)
def test_a_case_is_chosen_by_key_or_part_of_its_title(cases, names, numbers):
    found = cases(case_category=names)
    assert (found["categories"], found["count"]) == ([TITLES[number] for number in numbers], len(numbers))
    assert len(re.findall(r"^# ", found["content"], re.MULTILINE)) == len(numbers)


def test_an_unknown_case_lists_the_known_ones(cookbook):
    answer = cookbook(include="cases", case_category="gates-")
    assert answer["success"]
    assert answer["cases"].pop("error")
    assert answer["cases"] == {"available_keys": KEYS, "available_titles": TITLES}


def test_a_query_gives_whole_passages_each_once(cases):
    found = cases(query="tag normalization")
    assert set(found) == {"query", *MARKS, "content", "usage"}
    *passages, count = found["content"].split("\n\n---\n\n")
    assert len(set(passages)) == len(passages) > 1
    assert all(text.startswith("## ") and text.count("```") % 2 == 0 for text in passages)
    assert count.endswith("matches, from offset 0.")
    assert cases(query="tag normalization", limit=1, offset=1)["content"].startswith(passages[1])


def test_no_match_is_a_notice(cookbook, cases):
    assert cookbook(query="zebra")["quick_start"] == NO_MATCH
    assert cookbook(include="docs", query="zebra")["docs"]["content"] == NO_MATCH
    assert cases(case_category="debugging", query="pnpm")["content"] == NO_MATCH
    assert cases(case_category="debugging", priority="high")["content"] == NO_MATCH


def test_values_are_alternatives_and_filters_all_apply(cases):
    def kept(**filters):
        return passages(cases(**filters)["content"])

    for name, values in MARKS.items():
        assert all(set() < kept(**{name: value}) < kept() for value in values)
        assert kept(**{name: f"{values[0].upper()}, {values[-1]}"}) == kept(**{name: values[0]}) | kept(
            **{name: values[-1]}
        )
    assert kept(priority="high", cognitive="deep", strict="strict") == (
        kept(priority="high") & kept(cognitive="deep") & kept(strict="strict")
    )
    assert kept(case_category="search", strict="standard") == {"Start wide"}
    assert kept(case_category="search", strict="strict") == {"Then narrow"}


def test_only_priority_filters_the_docs(cookbook):
    def kept(**filters):
        return passages(cookbook(include="all", **filters)["docs"]["content"])

    assert kept(priority="high") == {"Read `success`"}
    assert kept(cognitive="deep", strict="paranoid") == kept()


@pytest.fixture
def whole_text(cookbook, cases):
    levels = [cookbook(include="docs", level=level)["docs"]["content"] for level in range(4)]
    return "\n".join([*levels, cases()["content"]])


def test_every_mark_is_one_that_a_filter_takes(whole_text):
    for line in re.findall(r"^Marks: (.+)", whole_text, re.MULTILINE):
        for name, values in (mark.split(" ", 1) for mark in line.split("; ")):
            assert set(values.split(", ")) <= set(MARKS[name])


def test_every_example_works(whole_text, memory):
    blocks = re.findall(r"```\n(.+?)\n```", whole_text, re.DOTALL)
    assert 2 * len(blocks) == whole_text.count("```") > 0
    searches = []
    for block in blocks:
        latest = {}
        for line in block.splitlines():
            name, _, text = line.partition(" ")
            arguments = json.loads(re.sub(r"<(\w+)>", lambda field, latest=latest: json.dumps(latest[field[1]]), text))
            answer = memory.call(name, **arguments)
            assert answer["success"], line
            assert not answer.get("warnings"), line
            assert NO_MATCH not in str(answer), line
            assert arguments.keys() <= TOOLS[name].schema["properties"].keys(), line
            if name == "store_memory":
                assert (answer["category"], answer["tags"]) == (
                    arguments.get("category", "other"),
                    arguments.get("tags", []),
                )
            if name == "search_memories":
                searches.append(arguments)
            latest |= answer
    assert [search for search in searches if not memory.call("search_memories", **search)["results"]] == []
