"""Searching the archive, with the real embedder."""

import pytest

from memwell.archive.embedding import embed_waiting
from memwell.archive.report import Report
from memwell.archive.search import search
from memwell.inference import files, models
from memwell.inference.embedder import Embedder
from memwell.retrieval.evidence import LIKELY, SURE
from memwell.retrieval.query import read_query
from memwell.storage.archive import archive_path, items, vectors
from memwell.storage.archive.database import Archive, reading
from memwell.storage.archive.records import Wanted
from tests.support.archive import MARCH, add_commit, add_session

DAY = 86_400_000
MAIL = "Outside production, Mailpit catches all mail, so it never reaches a real inbox."
CHORES = ("Bump the linter", "Rename a variable", "Translate the footer", "Sort the imports", "Widen the sidebar")


@pytest.fixture
def embedder():
    return models.embedder(files.DEFAULT_EMBEDDER, "").get(wait_for_download=True)


@pytest.fixture
def embed(home, embedder):
    def run(embedder=embedder, progress=lambda done, total: None):
        report = Report()
        with Archive(home) as archive:
            embed_waiting(archive, embedder, report, progress)
        return report.embedded

    return run


@pytest.fixture
def find(home, embedder):
    def run(text, *, embedder=embedder, limit=10, files=(), here=(), **filters):
        query = read_query(text).embedded(embedder) if embedder else read_query(text)
        with reading(home) as tx:
            return search(tx, query, Wanted(**filters), limit=limit, files=files, here=here)

    return run


@pytest.fixture(params=["with meaning", "by keyword"])
def either(request, embedder, find):
    return lambda text, **options: find(text, embedder=embedder if request.param == "with meaning" else None, **options)


def ids(hits):
    return [hit.stored.item.id for hit in hits]


def project(home, name):
    (home / name / ".git").mkdir(parents=True)
    return home / name


class Reversed(Embedder):
    """Another model with as many dimensions, whose vectors mean nothing to the first."""

    def __init__(self, inner):
        self._inner = inner
        super().__init__("reversed")

    def embed_passages(self, texts):
        return self._inner.embed_passages(texts)[:, ::-1].copy()

    def embed_query(self, text):
        return self._inner.embed_query(text)[::-1].copy()


def test_a_fact_in_the_middle_of_a_long_answer_is_found_by_meaning_and_shown(home, embed, find):
    filler = [f"Step {number} renames a helper and moves its callers to the new module. " * 4 for number in range(10)]
    add_session(home, home, "long", [("user", "sum up"), ("agent", "\n".join([*filler[:5], MAIL, *filler[5:]]))])
    for chore in CHORES:
        add_session(home, home, chore, [("user", chore), ("agent", "Done.")])
    embed()
    best = find("why do emails from staging not arrive")[0]
    assert best.stored.session == "long"
    assert MAIL in best.excerpt
    assert len(best.excerpt) <= 400


def test_a_matching_question_is_shown_with_its_answer(home, embed, either):
    add_session(
        home, home, "a", [("user", "Which port does Grafana use?"), ("agent", "I'll look."), ("agent", "3300.")]
    )
    embed()
    assert either("grafana port")[0].excerpt == "User: Which port does Grafana use?\nAgent: 3300."


def test_the_cache_follows_additions_removals_and_a_rebuild(home, embed, find):
    add_commit(home, home, "Sort the imports")
    embed()
    find("email")
    mail = add_commit(home, home, MAIL, time=MARCH - DAY)
    waiting = find("mailpit")[0]
    assert (waiting.stored.item.id, waiting.match_type) == (mail, "keyword")
    assert embed() == 1
    # Newer items keep it from being drawn for its age.
    for number in range(20):
        add_commit(home, home, CHORES[number % 5], time=MARCH + number)
    embed()
    best = find("email delivery")[0]
    assert (best.stored.item.id, best.match_type) == (mail, "vector")

    with Archive(home) as archive, archive.write() as tx:
        items.remove(tx, [best.stored.key])
    assert mail not in ids(find("mailpit email delivery"))

    archive_path(home).unlink()
    for number in range(25):
        add_commit(home, home, CHORES[number % 5], time=MARCH + number)
    mail = add_commit(home, home, MAIL, time=MARCH - DAY)
    embed()
    assert ids(find("email delivery"))[0] == mail


def test_vectors_of_another_model_are_never_compared_and_are_replaced(home, embedder, embed, find):
    mail = add_commit(home, home, MAIL)
    add_commit(home, home, "Sort the imports")
    embed()
    other = Reversed(embedder)
    assert ids(find("email delivery"))[0] == mail
    assert find("email delivery", embedder=other) == []
    assert embed(other) == 2
    assert ids(find("email delivery", embedder=other))[0] == mail
    assert find("email delivery") == []


def test_embedding_begins_with_the_newest_and_goes_on_after_a_kill(home, embed, find):
    add_session(home, home, "a", *([("user", f"step {number}")] for number in range(70)), [("ran", "ls")])

    def kill(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        embed(progress=kill)
    assert [find(f"{number}", until=MARCH + number * 60_000)[0].match_type for number in (0, 69)] == [
        "keyword",
        "hybrid",
    ]
    with reading(home) as tx:
        waiting = vectors.count_waiting(tx)
    assert 0 < waiting == embed()
    assert embed() == 0


def test_one_long_session_or_another_project_crowds_nothing_out(home, embed, either):
    ours, theirs = project(home, "ours"), project(home, "theirs")
    (old,) = add_session(home, ours, "old", [("user", "We spoke of a webhook at lunch.")], time=MARCH - 90 * DAY)
    add_session(home, theirs, "long", *[[("user", "webhook retry")]] * 320)
    embed()
    hits = either("webhook retry")
    assert [hit.stored.session for hit in hits] == ["long", "old"]
    for filters in ({"until": MARCH - DAY}, {"without_session": "long"}, {"projects": (hits[1].stored.project,)}):
        assert ids(either("webhook retry", **filters)) == [old]
    assert either("webhook retry", kinds=("commit",)) == []
    assert either("webhook retry", projects=()) == []
    assert either("webhook retry", since=MARCH + DAY) == []


def test_a_commit_in_two_clones_is_found_once_in_the_callers_own(home, embed, either):
    for name in ("first", "second"):
        add_commit(home, project(home, name), "Retry the webhook")
    embed()
    for key in (1, 2):
        assert [hit.stored.project for hit in either("webhook", here=(key,))] == [key]


def test_recency_orders_equal_matches_and_leaves_their_confidence_alone(home, embed, either):
    old = add_commit(home, home, "Close the leaking socket", time=MARCH - 400 * DAY)
    new = add_commit(home, home, "Close the leaking socket")
    for number, chore in enumerate(CHORES, 1):
        add_commit(home, home, chore, time=MARCH - number * DAY)
    embed()
    first, second = either("socket leak")[:2]
    assert ids([first, second]) == [new, old]
    assert first.score > second.score
    assert first.confidence == pytest.approx(second.confidence)
    assert either("socket leak", until=MARCH - 300 * DAY)[0].score == pytest.approx(first.score)


def test_a_rare_shared_file_counts_for_more_than_a_common_one(home, embed, either):
    rare = add_commit(home, home, "Tidy up", "src/pay/refund.py", time=MARCH - DAY)
    for number in range(6):
        add_commit(home, home, "Tidy up", "CHANGES.md", time=MARCH + number)
    embed()
    assert ids(either("tidy"))[0] != rare
    assert ids(either("tidy", files=["CHANGES.md", "src/pay/refund.py"]))[0] == rare
    assert ids(either("tidy", files=["src/pay"]))[0] == rare
    for text in ("src/pay/refund.py", "what happened to refund.py?", "/srv/shop/src/pay/refund.py"):
        assert ids(either(text))[0] == rare


def test_an_everyday_prompt_is_no_good_match_even_where_it_was_typed_before(home, embed, either):
    prompts = ("run the tests again", "commit and push", "fix the error", "yes, continue")
    for prompt in (*prompts, *CHORES, MAIL):
        add_session(home, home, prompt, [("user", prompt), ("agent", "Done.")])
    embed()
    for prompt in prompts:
        assert max(hit.confidence for hit in either(prompt)) < LIKELY
    assert either("does Mailpit catch mail outside production")[0].confidence > SURE


@pytest.mark.parametrize("text", ["", "the", '"AND (x* NEAR', "_commit _1", "don't a:b c++ ./", "word " * 50])
def test_odd_queries_are_only_text(home, find, text):
    add_commit(home, home, "Sort the imports")
    assert find(text, embedder=None) == []
