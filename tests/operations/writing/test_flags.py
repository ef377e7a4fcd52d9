import json
from pathlib import Path

import pytest

TICKETS = Path(__file__).parents[3] / "benchmarks" / "data" / "projects" / "tickets.jsonl"


def flagged(result):
    return {similar["id"] for similar in result.get("similar", ()) if similar["may_conflict"]}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("The oldest supported Python is 3.9", "We dropped 3.9; the minimum Python is 3.10"),
        ("Test coverage must stay above 80%.", "The coverage threshold is now 90%."),
        ("Keep-alive connections expire after 5 seconds.", "Keep-alive expiry was raised to 30 s."),
        ("The pool size is now 50.", "The pool size was lowered to 30."),
        ("Alice is the release manager.", "Bob took over from Alice."),
        ("Deleted pages stay in the trash for 30 days.", "Trash retention was shortened to 14 days to save storage."),
        ("The server pings clients every 25 seconds.", "The ping interval was lowered to 10 seconds."),
        ("CI runs on CircleCI.", "We migrated CI to GitHub Actions."),
        ("Docs are built with MkDocs.", "Sphinx took over from MkDocs for the docs."),
        ("Use yarn for installing packages.", "Use pnpm instead of yarn."),
        ("The API supports XML responses.", "We dropped XML responses."),
        ("Check your inbox with `mail inbox --user emma`", "Check your inbox with `mail inbox --user dave`"),
        ("`tool usage stats` - Shows the activity by agent", "`tool usage show` - Shows the activity by agent"),
    ],
)
def test_a_change_is_flagged(memory, remember, old, new):
    old_id = remember(old)
    assert flagged(memory.store(new)) == {old_id}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("The cache lifetime is 10 minutes.", "Log files are kept for 30 days."),
        (
            "The maximum number of redirects is 20 (DEFAULT_MAX_REDIRECTS in client/_config.py).",
            "URLs longer than 65536 characters raise InvalidURL (MAX_URL_LENGTH in client/_urlparse.py).",
        ),
        ("Refresh tokens last 30 days.", "We lowered the access token lifetime to 5 minutes."),
        ("Access tokens last 15 minutes.", "Seat holds now last 15 minutes instead of 10."),
        ("Alice is the release manager.", "Bob took over the billing service from Alice."),
        ("Python 3.12 is used for the docs build.", "We dropped 3.9; the minimum Python is 3.10."),
        ("On 2 February sync was down for 3 hours because a table was locked.", "Sync now runs every 5 minutes."),
        ("Bulk import accepts at most 5,000 rows.", "Bulk import accepts files of at most 10 MB."),
        ("Clone your fork to your local machine.", "Push your changes to your fork: `git push origin feature`."),
        ("Run `make lint` to check the style.", "Run `make test` to run the tests."),
    ],
)
def test_two_facts_that_both_hold_are_not_flagged(memory, remember, old, new):
    remember(old)
    assert flagged(memory.store(new)) == set()


def test_among_a_projects_notes_only_the_changes_are_flagged(memory):
    ids, found, wanted = {}, set(), set()
    for note in map(json.loads, TICKETS.read_text(encoding="utf-8").splitlines()):
        result = memory.store(note["text"])
        ids[result["memory"]["id"]] = note["_id"]
        found |= {(note["_id"], ids[id]) for id in flagged(result)}
        wanted |= {(note["_id"], note["changes"])} if "changes" in note else set()
    assert found == wanted
    first = memory.search("access token lifetime")["results"][0]
    assert ids[first["id"]] == "n2"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Run `make lint` before every push to the branch.", "Run `make test` before every push to the branch."),
        ("Module `src/gen/api.py` is written by the build.", "Module `src/gen/db.py` is written by the build."),
    ],
)
def test_a_line_with_other_code_is_flagged_but_no_policy_retires_it(memory, remember, old, new):
    old_id = remember(old)
    result = memory.store(new, on_conflict="supersede")
    assert (result["operation"], flagged(result)) == ("ADD", {old_id})


@pytest.mark.parametrize(
    ("new", "is_flagged"),
    [
        ("Extracted the booking logic into appointments/services/book.py; the views just call it.", False),
        ("The booking logic is no longer in appointments/views.py.", True),
    ],
)
def test_a_newer_note_on_the_same_fact_is_on_the_page_of_the_older(memory, remember, clock, new, is_flagged):
    old = remember("Booking logic lives in appointments/views.py.")
    for animal in "zebra", "giraffe", "old grey parrot":
        remember(f"A {animal} lives at the zoo, where booking a guided tour on a sunny day costs little money.")
    clock.advance(days=1)
    newer = remember(new)

    def page(**options):
        return memory.search("booking lives", search_mode="keyword", limit=3, **options)["results"]

    hits = {hit["id"]: hit.get("possibly_outdated_by") for hit in page()}
    assert list(hits).index(newer) == list(hits).index(old) + 1
    assert hits[old] == (newer if is_flagged else None)
    assert len({*hits, *(hit["id"] for hit in page(offset=3))}) == 5
