import pytest

from memwell import Memwell
from memwell.errors import InvalidInput

OLD, NEW = "The database pool size is 20", "The database pool size is 200"


@pytest.fixture
def outdated(memory):
    """Search and return each id with the id that may have outdated it, best first."""
    return lambda query="pool size", **options: [
        (hit["id"], hit.get("possibly_outdated_by")) for hit in memory.search(query, **options)["results"]
    ]


@pytest.fixture
def unresolved(memory):
    return lambda: memory.call("memory_health")["conflicts"]["unresolved"]


@pytest.fixture
def pair(remember, clock):
    old = remember(OLD)
    clock.advance(days=1)
    new = remember(NEW)
    clock.advance(days=1)
    return old, new


@pytest.mark.parametrize("stop", ["", "."])
def test_the_reversed_decision_comes_second_and_stands_alone_in_its_time(remember, clock, outdated, stop):
    postgres = remember(f"We use Postgres{stop}")
    clock.advance(days=1)
    between = clock.iso()
    clock.advance(days=1)
    mysql = remember(f"We moved to MySQL{stop}")
    assert outdated("which database do we use?") == [(mysql, None), (postgres, mysql)]
    assert outdated("which database do we use?", as_of=between) == [(postgres, None)]


def test_by_default_a_conflict_is_reported_and_both_stay(memory, remember, listed, unresolved):
    old = remember(OLD, title="Pool")
    result = memory.store(NEW)
    (conflict,), (warning,) = result["conflicts"], result["warnings"]
    assert (result["operation"], conflict["type"], conflict["existing_memory_id"]) == ("ADD", "contradicted", old)
    assert all(part in warning for part in (old, "Pool", "supersedes"))
    assert (len(listed()), unresolved()) == (2, 1)


@pytest.mark.parametrize(
    ("policy", "operation", "live", "is_old_id"),
    [("skip", "NOOP", OLD, True), ("update", "UPDATE", NEW, True), ("supersede", "DELETE", NEW, False)],
)
def test_a_policy_settles_a_conflict_at_once(memory, remember, clock, unresolved, policy, operation, live, is_old_id):
    old, then = remember(OLD), clock.iso()
    clock.advance(days=1)
    result = memory.store(NEW, on_conflict=policy, importance_score=0.9)
    assert (result["operation"], result["stored"]) == (operation, policy != "skip")
    assert (result["memory"]["id"] == old) is is_old_id
    assert (result["memory"]["importance_score"] == 0.9) is result["stored"]
    assert [item["content"] for item in memory.list()["items"]] == [live]
    assert [item["content"] for item in memory.list(as_of=then)["items"]] == [OLD]
    assert unresolved() == 0


@pytest.mark.parametrize("policy", ["skip", "update", "supersede"])
def test_a_policy_spares_other_subjects_and_other_partitions(memory, remember, policy):
    remember("The billing service listens on port 8080", namespace="shop")
    remember(OLD)
    for content in "The search service listens on port 9090", NEW:
        result = memory.store(content, namespace="shop", on_conflict=policy)
        assert (result["operation"], result.get("superseded_nothing", False)) == ("ADD", policy == "supersede")
    assert memory.list()["total"] == 4


POLICIES = ["skip", "update", "supersede"]
RUNBOOK = """\
Deploys start from the main branch.
The database pool size is 20.
Logs are kept in Loki.
Page the on-call engineer before a rollback."""


@pytest.fixture
def outcome(memory):
    """Store two notes under each policy in turn. Returns the policies that left only one of them live."""

    def outcome(old, new, old_title=None, new_title=None):
        acted = []
        for policy in POLICIES:
            memory.store(old, title=old_title, namespace=policy)
            result = memory.store(new, title=new_title, namespace=policy, on_conflict=policy)
            live = {item["content"] for item in memory.list(namespace=policy)["items"]}
            if result["operation"] == "ADD":
                assert live == {old, new}
            else:
                assert live == {old if policy == "skip" else new}
                acted.append(policy)
        return acted

    return outcome


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("The pool size is 20", "The pool size is 50"),
        ("The pool size is 20.", "The pool size is now 50."),
        ("The pool size is 20.", "The pool size was raised from 20 to 50."),
        ("Sessions expire after 8 hours.", "Sessions expire after 2 days."),
        ("Releases go out on Tuesdays.", "Releases go out on Thursdays."),
        ("We use Postgres.", "We moved to MySQL."),
        ("The default branch is master.", "The default branch is main."),
        ("Logs are kept for 30 days.", "Logs are kept for 90 days."),
        ("The on-call lead is Ana Silva.", "The on-call lead is Ben Okafor."),
        ("The schema lives in src/schema.ts.", "The schema lives in lib/schema.ts."),
        ("Deploys are allowed on Fridays.", "Deploys are not allowed on Fridays."),
        ("Die Poolgröße beträgt 20.", "Die Poolgröße beträgt 50."),
        (RUNBOOK, RUNBOOK.replace("20", "50")),
    ],
)
def test_a_policy_acts_on_another_statement_of_the_same_fact(outcome, old, new):
    assert outcome(old, new) == POLICIES


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (RUNBOOK, NEW),
        (f"{OLD} and the timeout is 30 seconds.", NEW),
        (f"{OLD}; ask Dana before changing it.", NEW),
        (f"{OLD} (ask Dana first)", NEW),
        (
            "The web shop is React with Vite; the kiosk app is React Native.",
            "The Devices Team maintains the kiosk app and the gate scanners.",
        ),
        (OLD, "For reports, the database pool size is 5"),
        ("Bulk import accepts at most 5,000 rows.", "Bulk import accepts files of at most 10 MB."),
        ("The retry limit of tier 1 is 5.", "The retry limit of tier 2 is 10."),
        ("The proxy listens on port 80.", "The proxy listens on port 443 too."),
        ("Never deploy on Fridays.", "Never deploy on Mondays."),
        ("The export supports CSV.", "The export supports XML."),
        ("Merge main into release.", "Merge release into main."),
    ],
)
def test_a_policy_loses_no_other_fact(outcome, old, new):
    assert outcome(old, new) == []


@pytest.mark.parametrize("more", [". Ask Dana before changing it.", " because the workers ran out of connections."])
def test_skip_keeps_a_text_that_says_more(outcome, more):
    assert outcome(OLD, NEW + more) == ["update", "supersede"]


def test_a_policy_spares_a_note_whose_title_names_another_subject(outcome):
    assert outcome(OLD, NEW, "Billing", "Search") == []


def test_a_policy_in_doubt_flags_and_says_what_to_call(memory, remember, unresolved):
    old = remember(f"{OLD}. Ask Dana first.")
    result = memory.store(NEW, on_conflict="update")
    told = ("`on_conflict: update` was not applied", f"{old} says other things too", "memory_update", "supersedes")
    assert all(part in result["operation_reason"] for part in told)
    assert (result["similar"][0]["may_conflict"], unresolved()) == (True, 1)


def test_a_policy_passes_over_a_longer_note_to_the_one_of_that_fact(memory, remember, read):
    longer, single = remember(f"{NEW}0. Ask Dana."), remember(OLD)
    assert memory.store(NEW, on_conflict="supersede")["superseded"] == [single]
    assert read(longer)["valid_to"] is None


def test_the_model_tells_a_restatement_from_a_change(memory, remember, outdated):
    remember("The nightly backup is written to the archive bucket")
    result = memory.store("The nightly backup gets written to the archive bucket")
    assert [conflict["type"] for conflict in result["conflicts"]] == ["duplicate"]
    assert [later for _, later in outdated("nightly backup")] == [None, None]


@pytest.mark.parametrize("is_disabled", [True, False])
def test_without_the_model_the_rules_still_work(monkeypatch, tmp_path_factory, db_path, is_disabled):
    monkeypatch.setenv("MCP_MEMORY_NLI_MODEL", str(tmp_path_factory.mktemp("empty")))
    monkeypatch.setenv("MCP_NLI_DISABLED", str(int(is_disabled)))
    with Memwell(db_path) as memory:
        memory.store(OLD)
        assert memory.store(NEW)["similar"][0]["may_conflict"]
        memory.store("The nightly backup is written to the archive bucket")
        result = memory.store("The nightly backup gets written to the archive bucket")
    assert result["stored"]
    assert ("by rules alone" in str(result.get("warnings"))) is not is_disabled


def test_saying_the_old_fact_again_makes_it_the_later(remember, pair, outdated):
    old, new = pair
    assert outdated() == [(new, None), (old, new)]
    assert outdated(limit=1, offset=1) == [(old, new)]
    remember(OLD)
    assert outdated() == [(old, None), (new, old)]


def test_both_are_true_stays_settled(memory, remember, pair, clock, outdated, unresolved):
    old, new = pair
    before = clock.iso()
    clock.advance(days=1)
    memory.update(new, coexists_with=[old])
    assert "conflicts" not in memory.store(NEW)
    assert (dict(outdated()), unresolved()) == ({old: None, new: None}, 0)
    assert dict(outdated(as_of=before))[old] == new
    with pytest.raises(InvalidInput, match="both"):
        memory.update(new, coexists_with=[old], supersedes=[old])


def test_both_are_true_invents_no_conflict_in_the_past(memory, remember, clock, outdated):
    one, other, then = remember("The pool is heated"), remember("Lunch is at noon"), clock.iso()
    clock.advance(days=1)
    memory.update(one, coexists_with=[other])
    assert dict(outdated("pool lunch", as_of=then)) == {one: None, other: None}


def test_an_edit_settles_a_conflict_only_by_ending_it(memory, remember, pair, unresolved):
    memory.update(pair[0], content=f"{OLD}.")
    assert unresolved() == 1
    memory.update(pair[0], content="The database pool size is 200.")
    assert unresolved() == 0

    postgres = remember("We use Postgres.", namespace="shop")
    remember("We moved to MySQL.", namespace="shop")
    memory.update(postgres, content="We use Postgres!")
    assert unresolved() == 1


def test_a_restored_memory_conflicts_with_its_latest_replacement(memory, remember, pair, outdated):
    old, new = pair
    memory.update(new, supersedes=[old])
    newest = remember("The database pool size is 50", supersedes=[new])
    assert newest in memory.restore(old)["warnings"][0]
    assert outdated() == [(newest, None), (old, newest)]


def test_a_restored_replacement_conflicts_with_what_came_back_meanwhile(memory, pair, unresolved):
    old, new = pair
    memory.update(new, supersedes=[old])
    memory.forget(new)
    memory.restore(old)
    assert unresolved() == 0
    memory.restore(new)
    assert unresolved() == 1


def test_restoring_respects_the_last_word_on_a_pair(memory, pair, unresolved):
    old, new = pair
    memory.update(new, supersedes=[old])
    memory.restore(old)
    memory.update(new, coexists_with=[old])
    memory.forget(old)
    memory.restore(old)
    assert unresolved() == 0
    memory.update(new, supersedes=[old])
    memory.restore(old)
    assert unresolved() == 1
