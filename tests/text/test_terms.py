import pytest
from hypothesis import given
from hypothesis import strategies as st

from memwell.text.terms import MAX_TERM_LENGTH, identifiers_in, query_terms, terms_of

TEXTS = st.text(max_size=60) | st.text("aAbZs09 _-./\\:@',+#’éßİﬁ缓存カー한ก\u0301\n", max_size=40)


@pytest.mark.parametrize(
    ("stored", "queries"),
    [
        ("Deployments were failing", ["deployment fails", "DEPLOYMENTS"]),
        ("load_user_prefs", ["loadUserPrefs", "load-user-prefs", "user prefs"]),
        ("parseHTTPResponse", ["http response"]),
        ("web/api/auth.ts", ["auth.ts", "auth", "web\\api\\auth.ts"]),
        ("OPS-2291", ["ops-2291", "2291", "OPS2291"]),
        ("v1.2.3", ["1.2.3"]),
        ("10,000", ["10000"]),
        ("Ana’s café on the Straße", ["ana", "cafe", "STRASSE"]),
        ("Ｒｅｄｉｓ", ["redis"]),
        ("昨天把redis缓存改成了按租户分片", ["缓存", "redis", "租户分片", "片"]),
        ("キャッシュを削除した", ["キャッシュ", "ｷｬｯｼｭ"]),
        ("데이터베이스를 바꿨다", ["데이터베이스"]),
    ],
)
def test_other_spellings_have_the_stored_terms(stored, queries):
    for query in queries:
        assert set() < set(query_terms(query)) <= set(terms_of(stored)), query


@pytest.mark.parametrize(("one", "other"), [("C++", "C#"), ("PROJ-1234", "PROJ-1243"), ("3.11", "3.1"), ("कम", "काम")])
def test_near_names_stay_apart(one, other):
    assert query_terms(one)[0] not in terms_of(other)


def test_stop_words_and_punctuation_give_no_terms():
    assert terms_of("is it the *** of ___ ?") == []


def test_only_exact_names_are_identifiers():
    assert len(identifiers_in("OPS-2291 load_user_prefs web/auth.ts getUserName")) == 4
    assert identifiers_in("PostgreSQL pre-push 3.11.2 utf8 and/or") == []


@given(TEXTS)
def test_a_text_holds_every_term_that_it_would_look_for(text):
    wanted = query_terms(text)
    assert len(wanted) == len(set(wanted))
    assert set(wanted) <= set(terms_of(text))


@given(TEXTS, st.integers(1, 30))
def test_terms_are_short_and_have_no_spaces(text, repeats):
    for term in terms_of(text * repeats):
        assert term.split() == [term]
        assert len(term) <= MAX_TERM_LENGTH


@given(TEXTS, TEXTS)
def test_a_line_gives_the_same_terms_whatever_follows(first, second):
    assert terms_of(f"{first}\n{second}") == terms_of(first) + terms_of(second)
