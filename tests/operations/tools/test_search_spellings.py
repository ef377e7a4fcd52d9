"""Words are found however their letters and endings are written."""

import pytest

from memwell.text import terms

SPELLINGS = [
    ("Işık", "ışık"),
    ("ışık", "IŞIK"),
    ("İzmir", "izmir"),
    ("Straße", "STRASSE"),
    ("ΟΔΌΣ", "οδος"),
    ("Łódź", "lodz"),
    ("København", "kobenhavn"),
    ("cœur", "coeur"),
    ("Đường", "duong"),
    ("שָׁלוֹם", "שלום"),
    ("كِتَاب", "كتاب"),
]


def test_case_and_accents_make_no_difference(load, found):
    load([{"id": f"note-{number}", "content": stored} for number, (stored, _) in enumerate(SPELLINGS)])
    for number, (_, typed) in enumerate(SPELLINGS):
        assert f"note-{number}" in found(typed, search_mode="keyword"), typed


@pytest.mark.parametrize("query", ["배포는 어떻게 하나요?", "키는 어디에 있어요?", "Redis를 배포해줘"])
def test_korean_matches_under_other_particles(memory, remember, query):
    note = remember("Redis 배포를 시작하기 전에 키를 금고에서 꺼낸다.")
    remember("회의는 매주 월요일에 어떻게든 한다.")
    found = memory.search(query, search_mode="keyword", explain=True)
    assert [hit["id"] for hit in found["results"]] == [note]
    assert found["results"][0]["explanation"]["missing_terms"] == []


@pytest.mark.parametrize("word", ["경로", "결과", "속도", "추가"])
def test_a_korean_noun_that_ends_like_a_particle_stays_whole(word):
    assert terms.query_terms(word) == terms.query_terms(f"{word}는") == [word]
