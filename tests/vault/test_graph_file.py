import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memwell.errors import InvalidInput
from memwell.vault.graph_file import decode, encode, merge

EARLY, LATE = "2026-02-03 09:20:00", "2026-02-03T10:00:00.000Z"
NAMES, TIMES, COUNTS = st.sampled_from("ab"), st.sampled_from([EARLY, "2026-02-03T09:20:00Z", LATE]), st.integers(1, 2)


def records(**fields):
    return st.lists(st.fixed_dictionaries(fields), max_size=3)


GRAPHS = st.fixed_dictionaries(
    {
        "version": COUNTS,
        "memories": records(id=NAMES, content=NAMES, updated_at=TIMES, valid_to=st.none() | TIMES),
        "links": records(
            source=NAMES,
            target=st.just("c"),
            relation=st.just("links_to"),
            confidence=st.sampled_from(["EXTRACTED", "INFERRED"]),
            source_kind=NAMES,
            evidence_count=COUNTS,
            last_seen_at=TIMES,
        ),
        "entities": records(id=NAMES, normalized_name=NAMES, mention_count=COUNTS),
    },
    optional={"exported_at": TIMES},
)


def graph(**parts):
    return decode(b"", "empty") | parts


@settings(max_examples=60)
@given(GRAPHS, GRAPHS)
def test_the_merge_is_the_same_from_both_sides(ours, theirs):
    assert encode(merge(ours, theirs)) == encode(merge(theirs, ours))


@pytest.mark.parametrize(
    ("winner", "loser"),
    [
        ({"updated_at": LATE}, {"updated_at": EARLY}),
        ({"valid_to": EARLY}, {"valid_to": LATE}),
        ({"valid_to": LATE}, {"updated_at": LATE}),
        ({"updated_at": LATE}, {"valid_to": EARLY}),
    ],
)
def test_which_memory_wins(winner, loser):
    sides = [graph(memories=[{"id": "a"} | side]) for side in (winner, loser)]
    assert merge(*sides)["memories"] == sides[0]["memories"]


@settings(max_examples=60)
@given(GRAPHS, GRAPHS, GRAPHS)
def test_the_merge_by_ancestor_is_the_same_from_both_sides(ours, theirs, base):
    assert encode(merge(ours, theirs, base)) == encode(merge(theirs, ours, base))


BASE = {"id": "a", "content": "One\nTwo", "tags": [], "updated_at": LATE, "valid_to": None}


def merged(one, other, base=BASE):
    sides = [graph(memories=[BASE | side]) for side in (one, other)]
    return merge(*sides, base and graph(memories=[base]))["memories"][0]


def test_the_ancestor_decides_and_not_the_clock():
    assert merged({}, {"content": "New", "updated_at": EARLY})["content"] == "New"
    both = merged({"content": "1\nTwo", "tags": ["x"]}, {"content": "One\n2", "updated_at": EARLY})
    assert (both["content"], list(both["tags"]), "other_sides" in both) == ("1\n2", ["x"], False)
    clash = merged({"content": "Ours"}, {"content": "Theirs"})
    assert {clash["content"], clash["other_sides"][0]["content"]} == {"Ours", "Theirs"}


@pytest.mark.parametrize("base", [BASE, None])
def test_a_correction_outlives_a_forgetting_that_did_not_see_it(base):
    kept = merged({"content": "", "valid_to": "2026-03-02"}, {"content": "Fixed", "updated_at": "2026-03-01"}, base)
    assert (kept["content"], kept["valid_to"], kept["other_sides"][0]["valid_to"]) == ("Fixed", None, "2026-03-02")


def test_an_older_file_merges_without_its_derived_links():
    links = [
        {"source": "a", "target": "b", "relation": relation, "source_kind": kind}
        for relation, kind in [("similar_to", "similarity"), ("co_occurs", "co_occurrence"), ("supersedes", "typed")]
    ]
    old = decode(encode(graph(memories=[BASE], links=links)), "old")
    assert merge(old, graph()) == graph(memories=[BASE], links=links[2:])


def test_a_link_takes_the_best_of_both():
    ends = {"source": "a", "target": "b", "relation": "r"}
    strong = ends | {"confidence": "EXTRACTED", "confidence_score": 0.5, "evidence_count": 1, "last_seen_at": EARLY}
    busy = ends | {"confidence": "INFERRED", "confidence_score": 0.7, "evidence_count": 3, "last_seen_at": LATE}
    assert merge(graph(links=[strong]), graph(links=[busy]))["links"] == [busy | {"confidence": "EXTRACTED"}]


@pytest.mark.parametrize("data", [b"<<<<<<< ours", b"[]", b'{"memories": [{}]}', b'{"links": 1}', b'{"links": {}}'])
def test_other_files_are_refused(data):
    with pytest.raises(InvalidInput, match="not a graph file"):
        decode(data, "graph.json")
