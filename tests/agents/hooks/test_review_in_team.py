import pytest

from memwell.agents import review, worker
from memwell.agents.hooks import capture
from memwell.team import transport
from tests.support.agent import jobs
from tests.support.server import posix_only
from tests.support.team import join, team_server

pytestmark = posix_only

TALK = "We talked at length about how invoices are numbered. " * 12
DECIDED = "We decided to use one queue for each tenant of the billing service."
LEARNED = "Invoice numbers come from one sequence per country, because the tax office demands it."
TASTE = "The developer wants short answers, without a summary at the end."


@pytest.fixture
def line(monkeypatch):
    """The line to the server, which a test can cut, and what went over it."""
    state, post = {"is_cut": False, "sent": ""}, transport.post

    def through(team, path, body, **options):
        if state["is_cut"]:
            raise transport.Unreachable("The team's server did not answer.")
        state["sent"] += str(body)
        return post(team, path, body, **options)

    monkeypatch.setattr(transport, "post", through)
    return state


def test_learnings_reach_the_server_after_an_outage_at_the_cost_of_one_review(
    client, home, reviewer, tmp_path, memory, configure, line, monkeypatch
):
    configure(hooks={"extract_on_session_end": True})
    proposed = [{"content": LEARNED, "is_personal": False}, {"content": TASTE, "is_personal": True}]
    reviewer.replies(
        structured_output={"learnings": [{"category": "convention", "title": ""} | one for one in proposed]}
    )
    ask = review.review

    def ask_and_cut(*arguments):
        line["is_cut"] = True
        return ask(*arguments)

    monkeypatch.setattr(review, "review", ask_and_cut)
    with team_server(tmp_path / "server.db") as server:
        token = server.key("ann", "shop")
        join(home, server.url, token)
        line["is_cut"] = True
        client.say(f"{TALK}\n{DECIDED}")
        client.end()
        assert (len(jobs(home)), reviewer.calls) == (1, [])

        line["is_cut"] = False
        worker.main()
        assert (len(jobs(home)), len(reviewer.calls)) == (1, 1)
        files = [file for file in capture.jobs_folder(home).parent.rglob("*") if file.is_file()]
        assert not any(token.encode() in file.read_bytes() for file in files)

        line["is_cut"] = False
        worker.main()
        assert (jobs(home), len(reviewer.calls)) == ([], 1)
        stored = server.runtime.call("memory_list", {})["items"]
    assert [(note["namespace"], note["author"]) for note in stored] == [("shop", "ann")] * 2
    assert stored[0]["content"] == LEARNED
    assert "one queue for each tenant" in stored[1]["content"]
    assert [(note["content"], note["scope"]) for note in memory.list()["items"]] == [(TASTE, "user")]
    assert not any(text in line["sent"] for text in (TASTE, "talked at length"))
