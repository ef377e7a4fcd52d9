import re

import pytest

STEP = re.compile(r"^   ([ +x=]) +(-?\d\.\d{3})  (\w+)", re.MULTILINE)


@pytest.fixture
def database(add):
    add("Invoices go out on Fridays.")
    return add("We chose PostgreSQL over MongoDB because orders need transactions.", "--tag", "storage")


def test_the_steps_shown_come_to_the_score(cli, database):
    out = cli("search", "which storage did we pick for orders today?", "--explain", "--rerank").out
    first, second = out.split("\n\n")
    assert first.startswith(f"1. {database[:8]}  We chose PostgreSQL")
    assert {"meaning", "keywords", "date", "reranker", "tag"} <= {name for *_, name in STEP.findall(first)}
    assert re.search(r"has .*order.*; lacks .*pick", first)
    for block in (first, second):
        *steps, (_, score, _) = STEP.findall(block)
        total = 0.0
        for sign, value, _ in steps:
            total = total * float(value) if sign == "x" else total + float(value)
        assert total == pytest.approx(float(score), abs=0.005)
    assert "-0.00 " not in out
    assert "x  1.000" not in out


def test_a_keyword_search_says_that_it_used_no_vector(cli, database):
    out = cli("search", "MongoDB", "--explain", "--mode", "keyword").out
    assert "no vector used" in out
    assert "reranker" not in out


def test_ranks_go_on_from_the_offset(cli, database):
    assert cli("search", "which database?", "--explain", "--offset", 1).out.startswith("2. ")


def test_json_holds_the_explanation_only_on_request(cli, database):
    assert "explanation" in cli("search", "orders", "--explain", "--json").json["results"][0]
    assert "explanation" not in cli("search", "orders", "--json").json["results"][0]
